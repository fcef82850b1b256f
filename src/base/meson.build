sources += [files('chip.c', 'job.c', 'json.c'), mesa.get_variable('freedreno_devices_h')]
