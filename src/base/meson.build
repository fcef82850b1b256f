sources += [
  files('chip.c', 'digest.c', 'file.c', 'job.c', 'json.c', 'text.c'),
  mesa.get_variable('freedreno_devices_h'),
]
