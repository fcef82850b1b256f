sources = files(
  'compare.c',
  'diagnostics.c',
  'html.c',
  'junit.c',
  'merge.c',
  'report.c',
)
uses = [layer['base']]
