sources = files(
  'format.c',
  'sample.c',
  'texture.c',
)
uses = [layer['base']]
