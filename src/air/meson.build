sources = files(
  'check.c',
  'constants.c',
  'container/container.c',
  'container/metallib.c',
  'cut.cc',
  'entry.c',
  'kinds.c',
  'module.c',
  'node.c',
  'types.c',
)
uses = [layer['program'], dep_llvm]
