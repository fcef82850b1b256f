sources += files('describe.c', 'program.c', 'resources.c', 'stages.c')
