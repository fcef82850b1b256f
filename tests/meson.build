# Test programs written in C. Each folder adds its own to `test_programs`.
test_programs = []
foreach folder : ['batch', 'compiler', 'graphics', 'library', 'math', 'oracle', 'sim']
  subdir(folder)
endforeach
