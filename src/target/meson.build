sources = files(
  'a7xx.c',
  'chip.c',
)
uses = [layer['base'], dep_mesa_chips]
sources += mesa.get_variable('freedreno_devices_h')
