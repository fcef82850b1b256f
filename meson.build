project(
  'airlift', 'c', 'cpp',
  version : '0.2.0',
  license : 'MIT',
  meson_version : '>= 1.5',
  default_options : [
    'buildtype=release',
    'b_ndebug=if-release',
    'c_std=gnu23,gnu11', # the second lets an old compiler reach the message below,
    'cpp_std=c++23,c++17',
    'warning_level=2',
    'wrap_mode=nofallback',
    'pkgconfig.relocatable=true',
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

dep_mesa_util = declare_dependency(
  compile_args : mesa.get_variable('pre_args'),
  include_directories : [mesa.get_variable('inc_include'), mesa.get_variable('inc_src')],
  dependencies : mesa.get_variable('idep_mesautil'),
).as_system()

dep_mesa_chips = declare_dependency(
  include_directories : mesa.get_variable('inc_freedreno'),
  dependencies : mesa.get_variable('idep_libfreedreno_common'),
).as_system()

dep_mesa_ir3 = declare_dependency(
  link_with : mesa.get_variable('libfreedreno_ir3'),
  dependencies : [mesa.get_variable('idep_nir'), mesa.get_variable('idep_libir3decode')],
).as_system()

# Static, because loading libLLVM.so takes longer than compiling most shaders.
dep_llvm = dependency(
  'llvm', version : ['>= 22', '< 23'], method : 'config-tool', static : true,
  modules : ['core', 'bitreader', 'bitwriter', 'irreader', 'analysis', 'passes'],
  include_type : 'system',
)

# The simulator and the oracle must round each operation as it is written.
c_args = [
  '-DAIRLIFT_VERSION="@0@"'.format(meson.project_version()),
  '-DAIRLIFT_MESA_VERSION="@0@"'.format(fs.read('subprojects/mesa.wrap').split('mesa-')[1].split()[0]),
  '-ffp-contract=off',
  '-Wno-unused-parameter', '-Wno-sign-compare', '-Wno-missing-field-initializers',
]
link_args = ['-Wl,--gc-sections', '-Wl,--build-id=sha1']
foreach suffix : ['', '_cached', '_dup', '_secure']
  link_args += '-Wl,--wrap=os_get_option' + suffix # src/base/environment.c
endforeach

# GCC 16's own libraries are not the system's, so they are linked in. That and a fixed
# address also save nearly half of a small compile.
runtime_args = ['-l:libstdc++.a', '-static-libstdc++', '-static-libgcc']
program_args = runtime_args + '-no-pie'
if get_option('sanitize')
  sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  c_args += sanitizers + ['-g1']
  link_args += sanitizers
endif
if get_option('sanitize') or get_option('b_sanitize') != 'none'
  runtime_args = []
  program_args = []
endif

# Each folder is a library. It sets `sources`, the layers and packages that it `uses`, and
# perhaps the `folders` of its headers. It cannot include what it does not use.
layer = {'public' : declare_dependency(include_directories : 'include')}
foreach folder : [
  'base', 'target', 'program', 'runtime', 'air', 'compiler',
  'check/texture', 'check/sim', 'check/oracle', 'check/raster', 'check/qualify',
  'tool/report', 'tool/batch',
]
  folders = ['.']
  subdir('src' / folder)
  headers = []
  foreach name : folders
    headers += include_directories('src' / folder / name)
  endforeach

  library = static_library(
    fs.name(folder), sources, c_args : c_args, cpp_args : ['-fno-rtti', '-fno-exceptions'],
    include_directories : headers, dependencies : uses, gnu_symbol_visibility : 'hidden')
  layer += {fs.name(folder) : declare_dependency(
    compile_args : c_args, link_args : link_args, include_directories : headers,
    link_with : library, dependencies : uses)}
endforeach

# What programs link, the tests' too.
dep_airlift = declare_dependency(link_args : program_args,
                                 dependencies : [layer['batch'], layer['raster']])

subdir('src/tool/cli')
airlift = executable('airlift', cli_sources, dependencies : [dep_airlift, dependency('libpng')],
                     link_language : 'cpp', install : true)

exports = files('packaging/exports.map')
library_options = {
  'version' : meson.project_version(),
  'soversion' : '.'.join(meson.project_version().split('.')[0], meson.project_version().split('.')[1]),
  'gnu_symbol_visibility' : 'hidden', 'link_depends' : exports, 'install' : true,
}
library_args = runtime_args + ['-Wl,--version-script=' + fs.as_posix(meson.project_source_root() / 'packaging/exports.map')]

libairlift = shared_library(
  'airlift', 'src/compiler/library.c', dependencies : layer['compiler'], link_language : 'cpp',
  link_args : library_args + ['-Wl,--wrap=mesa_log', '-Wl,--wrap=mesa_log_v'],
  kwargs : library_options)
libairlift_runtime = shared_library(
  'airlift-runtime', runtime_sources, dependencies : layer['program'], link_language : 'c',
  link_args : library_args, kwargs : library_options)

subdir('packaging')
subdir('tests')

# What tools/build makes: `all` would build Mesa's own tools too.
alias_target('programs', airlift, libairlift, libairlift_runtime, test_programs)
