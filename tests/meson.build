# Test programs written in C. tests/test_programs.py runs each of them.
test_programs = []
