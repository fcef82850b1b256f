foreach name : ['interpret', 'impostor']
  test_programs += executable(name, name + '.c', dependencies : dep_airlift,
                              link_language : 'cpp')
endforeach
