"""What we keep in step with Mesa: its pass lists, and our patches to it."""

import re
import shutil
import subprocess

import pytest
from project import MESA, ROOT

PATCHES = sorted((ROOT / "subprojects/packagefiles").glob("*.patch"))
STORED = ROOT / "subprojects/mesa-passes.txt"


def passes(*mesa):
    return subprocess.check_output([ROOT / "tools/list-mesa-passes", *mesa], text=True)


def test_mesas_pass_lists_are_those_that_ours_follows():
    assert passes() == STORED.read_text(), "see tools/list-mesa-passes --help"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("ir3/ir3_nir.c", "nir_opt_phi_to_bool", "nir_opt_phi_to_int"),
        ("ir3/ir3_nir.c", ".lower_quad_vote = true", ".lower_quad_vote = false"),
        ("vulkan/tu_shader.cc", "nir_lower_halt_to_return", "nir_lower_halt"),
    ],
)
def test_a_change_to_them_shows(tmp_path, file, old, new):
    for folder in ("ir3", "vulkan"):
        shutil.copytree(MESA / "src/freedreno" / folder, tmp_path / "src/freedreno" / folder)
    changed = tmp_path / "src/freedreno" / file
    changed.write_text(changed.read_text().replace(old, new))
    assert passes(tmp_path) != STORED.read_text()


@pytest.mark.parametrize("patch", PATCHES, ids=lambda patch: patch.stem)
def test_a_patch_says_what_it_is_and_names_its_test(patch):
    head = patch.read_text().partition("diff --git")[0]
    assert patch.name in (ROOT / "subprojects/mesa.wrap").read_text()
    assert re.search(r"^Kind: (a fix that upstream should have|an interface of ours)$", head, re.M)

    path, name = re.search(r"^Test: ([^\s:]+)(?:::| )(\w+)", head, re.M).groups()
    assert re.search(rf"\b{name}\b", (ROOT / path).read_text())
