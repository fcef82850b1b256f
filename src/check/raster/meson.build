sources = files(
  'raster.c',
)
uses = [layer['sim']]
