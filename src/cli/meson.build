cli_sources = files(
  'cache.c', 'chips.c', 'compile.c', 'list.c', 'main.c', 'options.c', 'report.c',
  'response.c',
)
subdir('run')
