sources += files(
  'choose_branches.c',
  'drain_barriers.c',
  'find_waits.c',
  'lower_broadcasts.c',
  'lower_global_access.c',
  'lower_multiplies.c',
  'share_offsets.c',
)
