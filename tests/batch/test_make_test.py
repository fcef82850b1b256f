"""The test generator, and the code-quality tests that it made."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from airfiles import bitcode, function, kernels, library
from batch_support import write
from project import ROOT

pytestmark = pytest.mark.release

SAXPY = ROOT / "examples/shaders/saxpy.ll"


@pytest.fixture(autouse=True)
def suite(airlift, in_empty_folder, monkeypatch):
    monkeypatch.setenv("PATH", f"{airlift.build}:/usr/lib/llvm-22/bin:{os.environ['PATH']}")
    shutil.copy(ROOT / "tests/quality/lit.cfg.py", ".")


def make_test(*arguments):
    subprocess.run([ROOT / "tools/make-test", *arguments], check=True)


def passes(*tests):
    return subprocess.run(["lit", "-v", "-j1", *tests], check=False).returncode == 0


def edit(path, pattern, replacement, count=1):
    text, edits = re.subn(pattern, replacement, Path(path).read_text(), count=count, flags=re.M)
    assert edits
    write(path, text)


def test_code_quality():
    """After a deliberate change: tools/make-test --update tests/quality/*.ll"""
    assert passes(*(shutil.copy(test, ".") for test in ROOT.glob("tests/quality/*.ll")))


@pytest.mark.parametrize("kind", ["nir", "asm"])
def test_a_check_fails_when_the_data_flow_changes_and_is_refreshed(kind):
    make_test(SAXPY, "-o", "t.ll", "--check", kind, "--", "--chip", "a750")
    made = Path("t.ll").read_text()
    assert passes("t.ll") and "CHECK-DAG" in made and "--chip a750" in made
    make_test("--update", "t.ll")
    assert Path("t.ll").read_text() == made

    # The same instructions, but the sum is of the product and x, with y as a factor.
    edit("t.ll", r"%a.value, %x.value\n(.*)%y.value", r"%a.value, %y.value\n\1%x.value")
    assert not passes("t.ll")
    make_test("--update", "t.ll")
    assert passes("t.ll")


def test_a_listing_may_change_its_registers_and_order_but_not_its_flow():
    lines = ["add.u r0.x, r1.x, 1", "mul.f r0.y, r1.y, c0.x", "(sy)sub.u r0.x, r0.x, r0.y", "nop"]
    listing = "\n".join([*lines, "stg.u32 g[r2.x], r0.x, 1", "end\n"])
    make_test(write("k.asm", listing), "-o", "t.test", "--drop", "sync")

    for changed, holds in [
        (listing.replace("r0.", "r7.").replace("(sy)", "nop\n"), True),
        (listing.replace("sub.u r0.x", "sub.u r5.w").replace("], r0.x", "], r5.w"), True),
        (listing.replace("\n".join(lines[:2]), "\n".join(lines[1::-1])), True),
        (listing.replace("r0.x, r0.y", "r0.y, r0.x"), False),
        (listing.replace("nop", "mov.u32u32 r3.x, 0"), False),
    ]:
        write("k.asm", changed)
        assert passes("t.test") == holds, changed


def test_a_register_keeps_its_variable_round_a_loop():
    listing = "mov.u32u32 r0.x, 0\n(jp)add.u r0.x, r0.x, 1\nbr p0.x, #-1\nend\n"
    make_test(write("k.asm", listing), "-o", "t.test")
    assert passes("t.test")
    write("k.asm", listing.replace("add.u r0.x", "add.u r0.y"))
    assert not passes("t.test")


def test_bitcode_and_libraries_become_text():
    make_test(
        write("a.air", bitcode(kernels("k"))), "-o", "a.ll", "--check=nir", "--drop=constants"
    )
    write("b.metallib", library([function("j"), function("k", steps=2)]))
    make_test("b.metallib", "-o", "b.ll", "--", "--function", "k")
    assert "load_const (" not in Path("a.ll").read_text()
    assert "define void @k(" in Path("b.ll").read_text()
    assert passes("a.ll", "b.ll")
