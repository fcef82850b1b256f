sources += files('diagnostics.c')
