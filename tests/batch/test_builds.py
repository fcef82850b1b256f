"""The examples for Make, Ninja and Meson, and depfiles as those tools read them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from airfiles import kernels, refused
from batch_support import read_json, wait_for, write
from project import ROOT

COMMANDS = {
    "make": ["make", "-j3", "-C", "examples/make"],
    "ninja": ["ninja", "-C", "examples/ninja"],
    "meson": ["ninja", "-C", "examples/meson/out"],
}


@pytest.fixture(autouse=True)
def airlift_on_path(airlift, monkeypatch):
    monkeypatch.setenv("PATH", f"{airlift.build}:{os.environ['PATH']}")
    monkeypatch.delenv("AIRLIFT", raising=False)


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def next_tick():
    """Waits until a file that is written will be newer than all that have been."""
    before = write("clock", "").stat().st_mtime_ns
    wait_for(lambda: write("clock", "tick").stat().st_mtime_ns > before)


@pytest.mark.release
@pytest.mark.parametrize("tool", COMMANDS)
def test_an_example_rebuilds_when_it_must_and_only_then(tool):
    shutil.copytree(ROOT / "examples", "examples")
    out = Path("examples", tool, "out")
    if tool == "meson":
        assert run("meson", "setup", out, out.parent).returncode == 0

    def build():
        next_tick()
        result = run(*COMMANDS[tool])
        assert result.returncode == 0 and not result.stderr, result.stdout + result.stderr
        made = (out / "shaders.json").stat().st_mtime_ns
        next_tick()
        run(*COMMANDS[tool])
        assert (out / "shaders.json").stat().st_mtime_ns == made
        return {row["name"] for row in read_json(out / "shaders.json")["functions"]}

    first = build()
    assert "saxpy" in first and (out / "shaders/saxpy.ll/saxpy.bin").exists()
    assert read_json(out / "saxpy.json")

    added = write("examples/shaders/new folder/é #1 $x.ll", kernels("added"))
    assert build() == first | {"added"}
    write(added, kernels("edited"))
    assert build() == first | {"edited"}

    write(added, refused("edited"))
    assert [run(*COMMANDS[tool]).returncode != 0 for _ in range(2)] == [True, True]
    added.unlink()
    assert build() == first


@pytest.mark.parametrize(
    "name", ["a b", "a#b", "a$b", "a:b", "a%b", "a*[b]", "é(1)", "a\nb", "a;b=c"]
)
def test_make_reads_any_name_in_a_depfile(name):
    write("Makefile", "k.bin:\n\tairlift @arguments -o $@ --depfile d\n-include d\n")
    write("arguments", f"'in/{name}.ll'")
    source = write(f"in/{name}.ll", kernels("k"))
    next_tick()
    is_unspellable = "\n" in name or ";" in name
    assert [run("make").returncode, run("make", "-q").returncode] == [0, int(is_unspellable)]

    next_tick()
    source.write_text(kernels("k", add=2))
    assert run("make", "-q").returncode == 1
    source.unlink()
    assert run("make", "-q").returncode == 1


def test_a_depfile_names_every_file_that_was_read(airlift):
    write("in/a.ll", kernels("k"))
    write("v.json", {"x": {}})
    write("arguments", "in --variants v.json --emit bin -o out --depfile d")
    rules = lambda: Path("d").read_text().replace("\\\n", "").splitlines()

    airlift("@arguments")
    assert rules()[0].split() == ["out/a.ll/k.x.bin:", "in/a.ll", "arguments", "v.json"]
    airlift("@arguments", "--depfile-target", "stamp")
    assert rules()[0].split() == ["stamp:", "in/a.ll", "in", "arguments", "v.json"]
    assert rules()[1:] == ["in/a.ll:", "in:", "arguments:", "v.json:"]
