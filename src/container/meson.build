sources += files('container.c', 'metallib.c', 'slice.c')
