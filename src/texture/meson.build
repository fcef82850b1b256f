sources += files('format.c', 'sample.c', 'texture.c')
