# These see only the public headers and the shared libraries.
foreach name : ['threads', 'archives']
  test_programs += executable(
    name, name + '.c', c_args : c_args, link_args : get_option('sanitize') ? sanitizers : [],
    link_with : [libairlift, libairlift_runtime],
    dependencies : [layer['public'], dependency('threads')])
endforeach

test_programs += executable('passes', 'passes.c', dependencies : dep_airlift,
                            link_language : 'cpp')
