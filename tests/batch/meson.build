test_programs += executable('cache-entries', 'cache_entries.c', dependencies : dep_airlift,
                            link_language : 'cpp')

# The parsers are compiled again, with the coverage counters that guide libFuzzer.
if get_option('sanitize')
  parsers = []
  foreach file : [
    'base/text.c', 'batch/cache.c', 'batch/pack.c', 'container/container.c',
    'container/metallib.c', 'report/compare.c', 'report/diagnostics.c', 'report/junit.c',
    'report/merge.c', 'report/report.c', 'sim/description.c', 'sim/reader.c', 'sim/sim.c',
  ]
    parsers += files('../../src' / file)
  endforeach
  test_programs += executable('fuzz', 'fuzz.c', parsers, dependencies : dep_airlift,
                              c_args : '-fsanitize=fuzzer', link_args : '-fsanitize=fuzzer',
                              link_language : 'cpp')
endif

# For tools/make-refusals-page.
test_programs += executable('list-intrinsics', 'list_intrinsics.c', dependencies : dep_airlift,
                            link_language : 'cpp')
