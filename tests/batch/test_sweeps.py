"""Short seeded runs of the fuzzers and sweeps, and the corpus's page."""

import os
import subprocess

import pytest
from airfiles import function, library, wrapped
from batch_support import read_json, write
from project import ROOT


def tool(name, *arguments, expect=0, **environment):
    command = [ROOT / "tools" / name, *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, **environment}, check=False
    )
    assert result.returncode == expect, result.stdout + result.stderr
    return result.stdout


@pytest.mark.release
def test_the_parsers_survive_fuzzing():
    assert tool("fuzz", "--runs", 3000).count("DONE") == 5


@pytest.mark.release
def test_damaged_copies_are_compiled_or_refused():
    files = [
        write("a.metallib", library([function("j", steps=2), function("k", gain=True)])),
        write("b.metallib", library([function("k")], old=True)),
        write("c.air", wrapped((ROOT / "examples/shaders/saxpy.ll").read_text())),
        ROOT / "examples/shaders/saxpy.ll",
    ]
    outcomes = tool("sweep-damage", "--copies", 500, *files)
    assert all(word in outcomes for word in ("compiled", "corrupt", "invalid-module", " 0 faults"))


@pytest.mark.release
def test_kills_leave_nothing_torn():
    assert tool("sweep-kills", "--kills", 24) == "24 kills, 0 faults\n"


@pytest.mark.release
def test_the_corpus_page_links_each_input_and_holds_the_counts(airlift):
    """A library of our own stands at the path of a pinned one."""
    write("data/corpus/air/ministark/gpu/src/metal/shaders.metallib", library([function("k")]))
    environment = {"AIRLIFT": str(airlift.path), "AIRLIFT_DATA": os.path.abspath("data")}
    output = tool("qualify-corpus", "-o", "page", expect=6, **environment)
    assert "regression: ministark: functions" in output

    (linked,) = read_json("page/report.json")["inputs"]
    assert linked["source_url"].startswith("https://github.com/andrewmilson/ministark/blob/")
    assert linked["licence"] == "MIT"
    assert os.path.exists("page/report.html")
