"""A seeded sample of tools/measure-numerics: every operation stays within Metal's bound."""

import pytest
from numerics import conversions, floats, integers
from numerics.harness import Program

CASES = 4096
CHECKS = [*floats.checks(), *conversions.checks(), *integers.checks()]

# The sanitised build takes one form of each operation, and the release build the others.
FIRST_FORMS = {check.name: check for check in reversed(CHECKS)}


@pytest.mark.parametrize(
    "check",
    [
        pytest.param(c, id=c.label, marks=[] if c is FIRST_FORMS[c.name] else [pytest.mark.release])
        for c in CHECKS
    ],
)
def test_within_bound(airlift, tmp_path, check):
    outcome = Program(airlift.path, check, tmp_path).measure(int(CASES * check.effort))
    assert outcome.worst <= check.bound.limit, outcome.example


@pytest.mark.parametrize("label", ["to_float_half", "to_half_float", "to_bfloat_float"])
def test_every_value_and_rounding_boundary(airlift, tmp_path, label):
    (check,) = [c for c in CHECKS if c.label == label]
    outcome = Program(airlift.path, check, tmp_path).measure(1 << 16)
    assert outcome.cases >= 1 << 16
    assert outcome.worst == 0, outcome.example
