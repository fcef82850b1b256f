cli_sources += files(
  'command.c', 'draw.c', 'picture.c', 'raster.c', 'resources.c', 'words.c',
)
