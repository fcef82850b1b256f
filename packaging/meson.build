# What `meson install` gives beside the programs.

install_headers('../include/airlift/abi.h', subdir : 'airlift')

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
