"""What every test shares: the program under test, and the public corpus."""

import os
import shlex
import subprocess

import pytest
from project import AIRLIFT, CORPUS

# The caller's cache and jobserver must not reach the tests.
for variable in ("AIRLIFT_CACHE", "AIRLIFT_CACHE_SIZE", "MAKEFLAGS", "MFLAGS", "MAKELEVEL"):
    os.environ.pop(variable, None)


class Airlift:
    """Runs $AIRLIFT. `path` is the program, and `build` the folder that it was built in."""

    def __init__(self):
        self.path = AIRLIFT
        self.build = self.path.parent

    def __call__(self, *arguments, expect=0, env=None, timeout=300, **options):
        """Checks the exit code against `expect`: a number, several, or None for any.

        `env` adds to the environment; the other options are subprocess.run's.
        """
        command = [str(self.path), *map(os.fspath, map(path_or_text, arguments))]
        result = subprocess.run(
            command,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, **(env or {})},
            timeout=timeout,
            check=False,
            **options,
        )
        allowed = [expect] if isinstance(expect, int) else expect
        assert allowed is None or result.returncode in allowed, (
            f"{shlex.join(command)}\nexited with {result.returncode}, not {expect}\n{result.stderr}"
        )
        return result


def path_or_text(argument):
    return argument if isinstance(argument, os.PathLike) else str(argument)


def pytest_configure(config):
    config.addinivalue_line("markers", "release: a heavy test, for the release binary only")


@pytest.fixture(scope="session")
def airlift():
    return Airlift()


@pytest.fixture(scope="session")
def corpus():
    def part(name):
        if not (CORPUS / name).exists():
            pytest.skip(f"the corpus lacks {name}: see tools/corpus --help")
        return CORPUS / name

    return part
