cli_sources = files(
  'cache.c', 'chips.c', 'compile.c', 'list.c', 'main.c', 'options.c', 'response.c',
)
subdir('run')
