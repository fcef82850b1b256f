sources += files(
  'choose_branches.c',
  'drain_barriers.c',
  'find_waits.c',
  'half_facts.c',
  'keep_half_denormals.c',
  'lower_broadcasts.c',
  'lower_global_access.c',
  'lower_multiplies.c',
  'lower_saturation.c',
  'share_offsets.c',
)
