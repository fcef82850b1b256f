sources += files(
  'draw.c',
  'kernel.c',
  'maker.c',
  'qualify.c',
  'recipe.c',
  'replay.c',
  'resources.c',
  'search.c',
  'trial.c',
  'values.c',
)
