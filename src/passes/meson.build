sources += files(
  'choose_branches.c',
  'lower_broadcasts.c',
  'lower_global_access.c',
  'share_offsets.c',
)
