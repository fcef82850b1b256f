sources += files(
  'check.c', 'constants.c', 'entry.c', 'kinds.c', 'module.c', 'node.c', 'types.c',
)
