sources += files(
  'assembly.c',
  'compile.c',
  'pipeline.c',
  'validate.c',
)
