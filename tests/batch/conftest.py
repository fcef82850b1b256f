"""These tests run in an empty folder, and name their files as a user would."""

import json

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows(airlift):
    """Compiles into out/, and returns the rows of the run report."""

    def compile_rows(*arguments, **options):
        result = airlift("-o", "out", "--report", "-", *arguments, **options)
        return json.loads(result.stdout)["functions"]

    return compile_rows
