sources += files('compare.c', 'diagnostics.c', 'html.c', 'junit.c', 'merge.c', 'report.c')

# The page's bytes and a closing zero, as the body of a C array.
sources += custom_target(
  input : 'page.html', output : 'page.html.inc', capture : true,
  command : [find_program('python3'), '-c',
             'import sys; print(*open(sys.argv[1], "rb").read(), 0, sep=",")', '@INPUT@'],
)
