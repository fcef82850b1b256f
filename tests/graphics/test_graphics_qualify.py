"""Every stage input and output, and every texture operation, against the original AIR."""

import json
import re
import statistics

import pytest
import stage_cases
import texture_cases
from stage_source import ROOT, assert_passed, qualify_all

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


@pytest.mark.release
def test_an_inexact_coordinate_between_two_levels(airlift, tmp_path):
    """The levels' rounding steps can cancel at both ends of the coordinate's interval."""
    text = (ROOT / "fixtures/graphics/sprite.ll").read_text()
    exact = "<2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0"
    inexact = "<2 x float> %wavy, i1 true, <2 x i32> zeroinitializer, i1 true, float 0.5"
    sine = "%wavy = call <2 x float> @air.fast_sin.v2f32(<2 x float> %uv)\n  %sampled ="
    assert exact in text
    text = text.replace(exact, inexact).replace("%sampled =", sine)
    trilinear = texture_cases.sampler_word((2, 2, 2), mag=1, min=1, mip=2) | 1 << 63
    text = re.sub(r"constant i64 -\d+", f"constant i64 {trilinear}", text)
    (tmp_path / "k.ll").write_text(text + "declare <2 x float> @air.fast_sin.v2f32(<2 x float>)\n")

    airlift("qualify", tmp_path / "k.ll", "--stage", "fragment", "--cases", 1000, "--require-pass")
