project(
  'airlift', 'c', 'cpp',
  version : '0.1.1',
  license : 'MIT',
  meson_version : '>= 1.4',
  default_options : [
    'buildtype=release',
    'b_ndebug=if-release',
    'b_staticpic=false',
    'c_std=gnu11',
    'warning_level=2',
    'wrap_mode=nofallback',
  ],
)

cc = meson.get_compiler('c')
fs = import('fs')

# Mesa is pinned, so a stored profile stays good for it (tools/make-profile). Meson has
# only global arguments for a subproject, and our own code opts out below.
guided = (get_option('buildtype') == 'release' and get_option('b_pgo') == 'off' and
          cc.get_id() == 'clang' and cc.version().version_compare('>= 22'))
if guided
  profile = meson.project_source_root() / 'subprojects/mesa.profdata'
  add_global_arguments('-fprofile-use=' + profile, '-Wno-backend-plugin', language : 'c')
endif

# Mesa's own defaults would win over ours and leave its assertions on.
mesa = subproject(
  'mesa',
  default_options : [
    'buildtype=' + get_option('buildtype'),
    'b_ndebug=' + get_option('b_ndebug'),
    'warning_level=0',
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
if guided
  c_args += '-fno-profile-use'
endif
link_args = ['-Wl,--gc-sections', '-Wl,--build-id=sha1']
if get_option('sanitize')
  sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  c_args += sanitizers + ['-g1']
  link_args += sanitizers
else
  # Loading LLVM's C++ library would be a third of a small compile, and relocating the
  # program an eighth.
  link_args += ['-l:libstdc++.a', '-static-libgcc', '-no-pie']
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
