sources = files(
  'cases.c',
  'draw.c',
  'extremes.c',
  'kernel.c',
  'maker.c',
  'marks.c',
  'qualify.c',
  'recipe.c',
  'replay.c',
  'resources.c',
  'search.c',
  'stretch.c',
  'trial.c',
  'values.c',
)
uses = [layer['sim'], layer['oracle']]
