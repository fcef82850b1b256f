sources += files('container.c', 'metallib.c')
