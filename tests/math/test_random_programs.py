"""A short seeded run of tools/random-programs."""

import subprocess
from pathlib import Path

import pytest

TOOL = Path(__file__).resolve().parents[2] / "tools" / "random-programs"


@pytest.mark.parametrize(
    ("first", "count", "chip"),
    [
        (0, 40, "a740"),
        pytest.param(40, 100, "a750", marks=pytest.mark.release),
        pytest.param(3729, 1, "a750", id="a dead branch in the preamble"),
        pytest.param(6443, 1, "a735", id="a1.x across the blocks of a ballot"),
    ],
)
def test_random_programs_pass(airlift, first, count, chip):
    options = [f"--first={first}", f"--count={count}", f"--chip={chip}"]
    run = subprocess.run(
        [TOOL, f"--airlift={airlift.path}", *options], capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stdout + run.stderr
