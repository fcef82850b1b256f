"""Runs the tests that tools/make-test makes. They find airlift and LLVM's tools on PATH."""

import os

import lit.formats

settings = globals()["config"]
settings.name = "airlift"
settings.suffixes = [".ll", ".test"]
settings.test_format = lit.formats.ShTest()
settings.test_exec_root = os.path.abspath("build")
