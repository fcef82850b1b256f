test_programs += [
  executable('handwritten', 'handwritten.c', dependencies : dep_airlift, link_language : 'cpp'),
  executable('mutants', 'mutants.c', dependencies : dep_airlift,
             link_args : '-Wl,--wrap=sim_load', link_language : 'cpp'),
]
