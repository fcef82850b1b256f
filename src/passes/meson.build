sources += files(
  'lower_broadcasts.c',
  'lower_global_access.c',
  'share_offsets.c',
)
