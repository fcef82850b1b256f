project(
  'airlift', 'c', 'cpp',
  version : '0.2.0',
  license : 'MIT',
  meson_version : '>= 1.5',
  default_options : [
    'buildtype=release',
    'b_ndebug=if-release',
    'b_staticpic=false',
    'c_std=gnu23,gnu11', # the second lets an old compiler reach the message below,
    'cpp_std=c++23,c++17',
    'warning_level=2',
    'wrap_mode=nofallback',
  ],
)

cc = meson.get_compiler('c')
fs = import('fs')

foreach compiler : [cc, meson.get_compiler('cpp')]
  if compiler.get_id() != 'gcc' or compiler.version().version_compare('< 16')
    error('airlift needs GCC 16 or later, and found @0@ @1@. Put it first on PATH, or set CC and CXX.'.format(
      compiler.get_id(), compiler.version()))
  endif
endforeach

# Mesa's own defaults would win over ours and leave its assertions on.
mesa = subproject(
  'mesa',
  default_options : [
    'buildtype=' + get_option('buildtype'),
    'b_ndebug=' + get_option('b_ndebug'),
    'warning_level=0', 'c_std=c11', 'cpp_std=c++17',
    'tools=freedreno',
    'gallium-drivers=[]', 'vulkan-drivers=[]', 'platforms=[]', 'video-codecs=[]',
    'opengl=false', 'egl=disabled', 'glx=disabled', 'gbm=disabled',
    'llvm=disabled', 'spirv-tools=disabled', 'shader-cache=disabled',
    'zstd=disabled', 'expat=disabled', 'xmlconfig=disabled',
    'valgrind=disabled', 'libunwind=disabled', 'lmsensors=disabled',
  ],
)

dep_mesa = declare_dependency(
  compile_args : mesa.get_variable('pre_args'),
  include_directories : [
    mesa.get_variable('inc_freedreno'),
    mesa.get_variable('inc_include'),
    mesa.get_variable('inc_src'),
  ],
  link_with : mesa.get_variable('libfreedreno_ir3'),
  dependencies : [
    mesa.get_variable('idep_nir'),
    mesa.get_variable('idep_mesautil'),
    mesa.get_variable('idep_libir3decode'),
    mesa.get_variable('idep_libfreedreno_common'),
  ],
).as_system()

# Static, because loading libLLVM.so takes longer than compiling most shaders.
dep_llvm = dependency(
  'llvm', version : ['>= 22', '< 23'], method : 'config-tool', static : true,
  modules : ['core', 'bitreader', 'irreader', 'analysis', 'passes'],
  include_type : 'system',
)

dependencies = [
  dep_mesa,
  dep_llvm,
  dependency('jansson'),
  dependency('nettle'),
  dependency('libpng'),
  dependency('zlib'),
  cc.find_library('m'),
]

# The simulator and the oracle must round each operation as it is written.
c_args = [
  '-DAIRLIFT_VERSION="@0@"'.format(meson.project_version()),
  '-DAIRLIFT_MESA_VERSION="@0@"'.format(fs.read('subprojects/mesa.wrap').split('mesa-')[1].split()[0]),
  '-ffp-contract=off',
  '-Wno-unused-parameter', '-Wno-sign-compare', '-Wno-missing-field-initializers',
]
link_args = ['-Wl,--gc-sections', '-Wl,--build-id=sha1']
if get_option('sanitize')
  sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  c_args += sanitizers + ['-g1']
  link_args += sanitizers
else
  # GCC 16's own libraries are not the system's, so they are linked in. That and a fixed
  # address also save nearly half of a small compile.
  link_args += ['-l:libstdc++.a', '-static-libstdc++', '-static-libgcc', '-no-pie']
endif

includes = include_directories('include')

# Each folder adds its files to `sources`; src/cli links the program.
sources = []
foreach folder : [
  'base', 'container', 'air', 'frontend', 'graphics', 'math', 'passes', 'backend',
  'describe', 'texture', 'sim', 'oracle', 'qualify', 'batch', 'report',
]
  subdir('src' / folder)
endforeach

dep_airlift = declare_dependency(
  compile_args : c_args,
  link_args : link_args,
  include_directories : includes,
  link_with : static_library('airlift', sources, c_args : c_args,
                             cpp_args : ['-fno-rtti', '-fno-exceptions'],
                             include_directories : includes,
                             dependencies : dependencies),
  dependencies : dependencies,
)

subdir('src/cli')
airlift = executable('airlift', cli_sources, dependencies : dep_airlift,
                     link_language : 'cpp', install : true)

subdir('packaging')
subdir('tests')

# What tools/build makes: `all` would build Mesa's own tools too.
alias_target('programs', airlift, test_programs)
