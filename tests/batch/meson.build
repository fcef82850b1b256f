test_programs += executable('cache-entries', 'cache_entries.c', dependencies : dep_airlift,
                            link_language : 'cpp')
