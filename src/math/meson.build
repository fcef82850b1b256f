sources += files(
  'common.c',
  'convert.c',
  'divide.c',
  'exponential.c',
  'fma.c',
  'functions.c',
  'instructions.c',
  'integer.c',
  'integer_divide.c',
  'pack.c',
  'trigonometric.c',
)
