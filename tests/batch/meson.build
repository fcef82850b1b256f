test_programs += executable('cache-entries', 'cache_entries.c', dependencies : dep_airlift,
                            link_language : 'cpp')

# For tools/make-refusals-page.
test_programs += executable('list-intrinsics', 'list_intrinsics.c', dependencies : dep_airlift,
                            link_language : 'cpp')
