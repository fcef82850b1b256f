"""Every stage input and output, and every texture operation, against the original AIR."""

import json
import statistics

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


@pytest.mark.release
def test_on_a_chip_whose_preamble_loads_the_constants(airlift, tmp_path):
    for row in qualify_all(airlift, tmp_path, CASES, "--cases", 4, "--chip", "a750").values():
        assert_passed(row)


@pytest.mark.release
def test_an_uber_shader(airlift, tmp_path):
    assert_passed(qualify_all(airlift, tmp_path, {"uber": stage_cases.uber(500)})["uber"])


@pytest.mark.release
@pytest.mark.parametrize("chip", ["a740", "a750"])
def test_the_corpus(airlift, corpus, chip):
    projects = ["SDL", "PixelKit", "angle", "gfx", "sokol", "MetalRenderr", "VRMMetalKit"]
    inputs = [corpus(f"air/{project}") for project in projects]
    stages = ["--stage", "vertex", "--stage", "fragment"]
    result = airlift("qualify", *inputs, *stages, "--chip", chip, "--report", "-")

    results = [row["qualification"] for row in json.loads(result.stdout)["functions"]]
    coverages = [each["coverage"] for each in results if each["verdict"] == "pass"]
    assert len(coverages) >= 0.95 * len(results)
    assert statistics.median(coverages) >= 0.9
