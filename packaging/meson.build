# What `meson install` gives beside the programs.

install_subdir('../include/airlift', install_dir : get_option('includedir'))

# None of these files knows its prefix, so an installation may be moved.
pkgconfig = import('pkgconfig')
foreach name, about : {
  'airlift' : 'Compiles Metal shaders to Adreno machine code',
  'airlift-runtime' : 'Opens archives of programs that airlift has compiled',
}
  pkgconfig.generate(name : name, description : about, libraries : ['-L${libdir}', '-l' + name],
                     subdirs : '.')
endforeach

cmake_folder = get_option('libdir') / 'cmake/airlift'
places = {'VERSION' : meson.project_version()}
foreach kind : ['bindir', 'includedir']
  places += {kind.to_upper() : fs.relative_to(get_option('prefix') / get_option(kind),
                                              get_option('prefix') / cmake_folder)}
endforeach
foreach name : ['airlift-config.cmake', 'airlift-config-version.cmake']
  configure_file(input : name + '.in', output : name, configuration : places,
                 format : 'cmake@', install_dir : cmake_folder)
endforeach

data = get_option('datadir')
install_data('airlift.bash', rename : 'airlift',
             install_dir : data / 'bash-completion/completions')
install_data('../LICENSE', '../NOTICES', install_dir : data / 'doc/airlift')
install_subdir('../docs', strip_directory : true, install_dir : data / 'doc/airlift')
install_subdir('../examples', install_dir : data / 'doc/airlift')

# Made from the program's own help, so that the two cannot differ.
custom_target(
  output : 'airlift.1', capture : true,
  command : [find_program('python3'), files('../tools/make-man-page'), airlift],
  install : true, install_dir : get_option('mandir') / 'man1',
)
