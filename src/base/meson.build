sources = files(
  'call.c',
  'digest.c',
  'environment.c',
  'file.c',
  'job.c',
  'json.c',
  'pack.c',
  'reader.c',
  'text.c',
)
uses = [layer['public'], dep_mesa_util, dependency('jansson'), dependency('nettle'), cc.find_library('m')]
