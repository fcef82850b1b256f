"""Every stage input and output, and every texture operation, against the original AIR."""

import pytest
import stage_cases
import texture_cases
from stage_source import assert_passed, qualify_all

CASES = stage_cases.CASES | texture_cases.CASES


@pytest.fixture(scope="module")
def rows(airlift, tmp_path_factory):
    return qualify_all(airlift, tmp_path_factory.mktemp("cases"), CASES, "--cases", 4)


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_original(rows, name):
    assert_passed(rows[name])
