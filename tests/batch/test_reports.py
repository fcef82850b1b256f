"""Baselines, merging, JUnit, and the report's schema."""

import json
import os
import shutil
import xml.etree.ElementTree as ElementTree

import jsonschema
import pytest
from airfiles import function, kernels, library, refused_function
from batch_support import read_json, write
from project import ROOT

SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())


def read_report(path):
    report = read_json(path)
    jsonschema.validate(report, SCHEMA)
    return report


def changes(report):
    return {
        row["name"]: (row["change"]["kind"], row["change"]["regression"])
        for row in report["functions"] + report["disappeared"]
        if "change" in row
    }


def make(name):
    """`k` compiles, `k!` is refused, and `k+` compiles to longer code."""
    if name.endswith("!"):
        return refused_function(name[:-1])
    return function(name.rstrip("+"), steps=9 * name.count("+"))


def shaders(names):
    write("in/a.metallib", library([make(name) for name in names.split()]))


@pytest.fixture
def base(airlift):
    shaders("j k r!")
    write("in/b.ll", kernels("b"))
    airlift("in", "-o", "out", "--report", "base.json", expect=4)


@pytest.mark.parametrize(
    "names, code, frozen_code, expected",
    [
        ("j k r!", 0, 0, {}),
        ("j k! r!", 6, 6, {"k": ("stopped-compiling", True)}),
        ("j r!", 6, 6, {"k": ("disappeared", True)}),
        ("j k r", 0, 6, {"r": ("new-success", False)}),
        ("j k r! n", 0, 6, {"n": ("new-success", False)}),
        ("j k r! n!", 4, 4, {}),
        ("j k+ r!", 0, 6, {"k": ("changed-binary", False)}),
    ],
)
def test_a_run_against_a_baseline(airlift, base, names, code, frozen_code, expected):
    shaders(names)
    arguments = ["in", "-o", "out", "--baseline", "base.json", "--report", "new.json"]
    errors = airlift(*arguments, expect=code).stderr
    assert changes(read_report("new.json")) == expected
    assert "r: error: AIR refused" not in errors
    assert all(f": {name}: " in errors for name in expected)

    airlift("report", "new.json", "--baseline", "base.json", "-o", "again.json", expect=code)
    assert read_json("again.json") == read_json("new.json")
    airlift("report", "new.json", "--baseline", "base.json", "--frozen", expect=frozen_code)


def test_changed_figures_are_listed(airlift, base):
    shaders("j k+ r!")
    errors = airlift("in", "-o", "out", "--baseline", "base.json", "--report", "new.json").stderr
    old, new = (read_json(f"{n}.json")["functions"][1]["stats"] for n in ("base", "new"))
    assert f"instructions {old['instructions']} -> {new['instructions']}" in errors


@pytest.mark.parametrize(
    "arguments",
    ["in --function k", "in/a.metallib", "in/b.ll", "moved", "in --shard 1/2", "in --shard 2/2"],
)
def test_what_was_not_selected_has_not_disappeared(airlift, base, arguments):
    shutil.copytree("in", "moved")
    airlift(*arguments.split(), "-o", "out", "--baseline", "base.json")


def test_a_library_that_left_its_folder_has_disappeared(airlift, base):
    os.rename("in", "moved")
    os.remove("moved/b.ll")
    errors = airlift("moved", "-o", "out", "--baseline", "base.json", expect=6).stderr
    assert "in/b.ll: b: error: regression" in errors


def test_an_emptied_folder_has_disappeared(airlift):
    write("one/a.ll", kernels("a"))
    write("two/b.ll", kernels("b"))
    airlift("one", "two", "-o", "out", "--report", "base.json")
    os.remove("two/b.ll")
    airlift("one", "-o", "out", "--baseline", "base.json")
    airlift("one", "two/", "-o", "out", "--baseline", "base.json", expect=6)


def test_a_report_that_cannot_be_written_hides_no_regression(airlift, base):
    arguments = ["in", "-o", "out", "--baseline", "base.json", "--report", "base.json/new.json"]
    assert "cannot write" in airlift(*arguments, expect=1).stderr
    shaders("j r!")
    airlift(*arguments, expect=6)


def test_rows_match_on_chip_and_variant(airlift, base):
    airlift("in", "-o", "out", "--baseline", "base.json", "--chip", "a750", expect=4)
    variants = ["in/b.ll", "-o", "out", "--variants", "v.json"]
    write("v.json", {"x": {}, "y": {}})
    airlift(*variants, "--baseline", "base.json", "--report", "variants.json")
    write("v.json", {"x": {}})
    assert "b (y): error" in airlift(*variants, "--baseline", "variants.json", expect=6).stderr


def test_passing_matters_to_a_baseline(airlift, base):
    shaders("j k r")
    airlift("qualify", "in", "--baseline", "base.json", "--frozen", "--report", "passed.json")

    report = read_report("passed.json")
    report["functions"][0]["qualification"].update(verdict="inconclusive", reason="too long")
    write("worse.json", report)
    errors = airlift("report", "worse.json", "--baseline", "passed.json", expect=6).stderr
    assert "[stopped-passing]" in errors
    assert "[now-passing]" in airlift("report", "passed.json", "--baseline", "worse.json").stderr


@pytest.fixture
def shards(airlift):
    shaders("a b c! d e f g h")
    write("in/0.ll", "not a module")
    airlift("in", "-o", "out", "--report", "whole.json", expect=3)
    for k in (1, 2, 3):
        airlift("in", "-o", "out", "--report", f"{k}.json", "--shard", f"{k}/3", expect=3)


def test_shards_merge_into_the_whole_run(airlift, shards):
    read_report("1.json")
    airlift("report", "3.json", "1.json", "2.json", "-o", "merged.json")
    assert read_json("merged.json") == read_json("whole.json")

    airlift("in", "-o", "out", "--report", "o.json", "--shard", "2/3", "--native-math", expect=3)
    for reports, message in [
        ("1 3", "shard 2/3 for a740 is missing"),
        ("1 2 3 2", "shard 2/3 for a740 is given twice"),
        ("1 o 3", "other options"),
        ("whole merged", "in two of the reports"),
    ]:
        paths = [f"{name}.json" for name in reports.split()]
        assert message in airlift("report", *paths, "-o", "no.json", expect=2).stderr
    assert not os.path.exists("no.json")


def test_one_baseline_serves_several_chips(airlift, base):
    airlift("in", "-o", "out", "--chip", "a750", "--report", "a750.json", expect=4)
    airlift("report", "base.json", "a750.json", "-o", "both.json")
    assert [row["chip"] for row in read_report("both.json")["functions"]] == ["a740"] * 4 + [
        "a750"
    ] * 4

    airlift("in", "-o", "out", "--chip", "a750", "--baseline", "both.json")
    shaders("j r!")
    airlift("in", "-o", "out", "--chip", "a750", "--report", "a750.json", expect=4)
    result = airlift("report", "base.json", "a750.json", "--baseline", "both.json", expect=6)
    assert result.stderr.startswith("in/a.metallib: k for a750: error: regression")


def test_junit(airlift, base):
    shaders("k! r! n!")
    write("in/c.ll", "")
    airlift("in", "-o", "out", "--baseline", "base.json", "--junit", "ci/r.xml", expect=6)
    root = ElementTree.parse("ci/r.xml").getroot()
    assert {
        case.get("name"): [(c.tag, c.get("type")) for c in case] for case in root.iter("testcase")
    } == {
        "b": [],
        "j": [("failure", "disappeared")],
        "k": [("failure", "intrinsic")],
        "n": [("failure", "intrinsic")],
        "r": [("skipped", "intrinsic")],
        "(the file)": [("error", "not-air")],
    }
    for key, total in {"tests": 6, "failures": 3, "errors": 1, "skipped": 1}.items():
        assert int(root.get(key)) == sum(int(suite.get(key)) for suite in root) == total


@pytest.mark.parametrize(
    "contents, message",
    [
        ("{", "not valid JSON"),
        ("[]", "not a run report"),
        ({"schema": 2, "chip": {"name": "a740"}, "functions": []}, '"schema": 1'),
        ({"schema": 1, "chip": {"name": "a740"}, "functions": [{"input": 1}]}, "row 1"),
    ],
)
def test_a_bad_report_is_malformed(airlift, contents, message):
    write("bad.json", contents)
    assert message in airlift("report", "bad.json", expect=3).stderr
    airlift(write("a.ll", kernels("k")), "-o", "out", "--baseline", "bad.json", expect=3)
    assert not os.path.exists("out")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_as_windows_saves_it(airlift, base, encoding):
    text = (
        json.dumps(read_json("base.json"), indent=2).replace("\n", "\r\n").replace(": 1,", ": 1.0,")
    )
    write("saved.json", text.encode(encoding))
    assert airlift("report", "saved.json").stdout == "airlift: 3 compiled, 1 refused\n"


def test_a_report_is_not_written_over_its_input(airlift, base):
    airlift("report", "base.json", "--html", "base.json", expect=2)
    airlift("in", "-o", "out", "--baseline", "base.json", "--report", "base.json", expect=2)
