sources += files(
  'choose_branches.c',
  'lower_broadcasts.c',
  'lower_global_access.c',
  'lower_multiplies.c',
  'share_offsets.c',
)
