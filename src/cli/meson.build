cli_sources = files('main.c')
subdir('run')
