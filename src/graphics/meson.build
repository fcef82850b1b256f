sources += files(
  'fragment.c', 'graphics.c', 'inputs.c', 'outputs.c', 'queries.c', 'samplers.c',
  'sampling.c', 'texels.c', 'texture_call.c',
)
