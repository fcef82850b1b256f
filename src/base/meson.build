sources += files('failure.c')
