"""What each release wrote for our own examples still opens, whole.

A release's folder has its compiled saxpy.ll and rings.ll, their `qualify` report, and the replay
case of a saxpy that subtracts.
"""

import json
from pathlib import Path

import pytest
from project import ROOT

SOURCES = [ROOT / "examples/shaders/saxpy.ll", ROOT / "fixtures/demo/rings.ll"]
pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda path: path.name
)


def test_a_replay_case(airlift, release):
    replay = ["--replay", release / "replay/case.json", "-o", "ran"]
    wrong = airlift("run", release / "replay/function.json", *replay, expect=6)
    assert "buffer `y` at byte 0" in wrong.stderr

    airlift(SOURCES[0], "-o", "new.bin")
    for right in release / "saxpy.json", "new.json":
        airlift("run", right, *replay)


def test_graphics_descriptions_draw_the_same_picture(airlift, release):
    airlift(SOURCES[1], "-o", "out")
    for folder, picture in (release, "old"), (Path("out/rings.ll"), "new"):
        stages = [folder / "ring_vertex.json", folder / "ring_fragment.json"]
        airlift("run", *stages, "--draw", ROOT / "fixtures/demo/rings.draw.json", "-o", picture)
    assert Path("old/target0.png").read_bytes() == Path("new/target0.png").read_bytes()


def test_a_report_is_read_whole_and_serves_as_a_baseline(airlift, release):
    report = release / "report.json"
    again = json.loads(airlift("report", report, "-o", "-").stdout)
    key = {"key": lambda row: row["name"]}
    stored = json.loads(report.read_text())
    assert sorted(again["functions"], **key) == sorted(stored["functions"], **key)

    compared = airlift(*SOURCES, "-o", "out", "--baseline", report, "--frozen", expect=6)
    assert "ring_vertex: error: regression: the binary has changed" in compared.stderr
