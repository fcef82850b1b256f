sources = files(
  'description.c',
  'fields.c',
  'names.c',
  'packed.c',
  'values.c',
)
uses = [layer['base']]
