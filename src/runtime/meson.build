sources = files(
  'archive.c',
  'root.c',
)
uses = [layer['program']]
runtime_sources = sources
