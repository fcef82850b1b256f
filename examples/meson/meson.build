project('shaders')

airlift = find_program('airlift')
shaders = meson.current_source_dir() / '..' / 'shaders'

# Every function of a folder. The report stands for all of their files.
custom_target(
  output : 'shaders.json',
  depfile : 'shaders.d',
  command : [airlift, shaders, '-o', '@OUTDIR@/shaders', '--report', '@OUTPUT@',
             '--depfile', '@DEPFILE@'],
  build_by_default : true,
)

# One function.
custom_target(
  input : shaders / 'saxpy.ll',
  output : ['saxpy.bin', 'saxpy.json'],
  command : [airlift, '@INPUT@', '--function', 'saxpy', '--chip', 'a750',
             '--emit', 'bin,json', '-o', '@OUTPUT0@'],
  build_by_default : true,
)
