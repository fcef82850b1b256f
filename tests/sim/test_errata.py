"""The chips' errata: the static check finds each when planted, and our code has none."""

import json
import re

import numpy as np
import pytest
from machine_code import Handwritten, settled
from project import ROOT

ALIAS = (
    "alias.tex.b32.1 r40.x, (0x0); alias.tex.b32.0 r40.y, (0x0);"
    "isam.base1 (u32)(x)r3.x, r40.x, s#0, t#1"
)
INDEXED = "(ul)mov.u32u32 r2.x, c<a0.x + 1>"
LOW = "cmps.u.lt p0.x, r0.x, 8; (rpt5)nop"
MOVA = "mova a0.x, 1; (rpt5)nop"
WAIT = "(sy)(ss)(rpt5)nop"
LOCK = "(sy)(ss)lock; unlock"

FRAGMENT = {
    "stage": "fragment",
    "fragment": {"varying_components": 1, "needs_helpers": True},
    "program": {"inputs": [{"kind": "perspective_center", "register": 0, "mask": 3}]},
}
PREFETCH = (
    "shps #after; getone #after; mov.u32u32 r1.x, 1; mov.u32u32 r1.y, 1; (rpt5)nop;"
    "sam.s2en.uniform.base1 (f32)(x)r63.x, r1.x, r1.x; (sy)(ss)shpe; after:; (jp)nop; end"
)


def chip(name):
    return {"chip": {"name": name}}


def kernel(registers, threads, **keys):
    return {
        "program": {"full_registers_vec4": registers},
        "kernel": {"max_threads": threads, "threadgroup_bytes": 0, **keys},
    }


def planted(complaint, broken, mended=None, keys=None, mended_keys=None):
    """Code that ends by itself is the whole program."""
    keys = keys or {}
    return complaint, (broken, keys), (mended or broken, keys | (mended_keys or {}))


RULES = {
    "a predicated alias": planted(
        "QCTDD11183148",
        f"{LOW}; predt; {ALIAS}; prede; (rpt6)nop",
        f"{ALIAS}; {LOW}; predt; nop; prede; (rpt6)nop",
    ),
    "an alias after mova": planted(
        "QCTDD11147232", f"{MOVA}; {ALIAS}; {INDEXED}", f"{MOVA}; {INDEXED}; {ALIAS}"
    ),
    "a barrier after mova": planted(
        "between mova and (ul)",
        f"{MOVA}; bar.g; {WAIT}; {INDEXED}",
        f"{MOVA}; {INDEXED}; bar.g; {WAIT}",
    ),
    "a predicated barrier": planted(
        "is predicated",
        f"{LOW}; predt; bar.g; {WAIT}; prede; (rpt6)nop",
        f"{LOW}; predt; nop; prede; (rpt6)nop; bar.g",
    ),
    "too few nops after prede": planted(
        "lacks the nops",
        f"{LOW}; predt; prede; (rpt5)nop; end",
        f"{LOW}; predt; prede; (rpt6)nop; end",
    ),
    "too few nops before an else": planted(
        "lacks the nops",
        f"{LOW}; predt; predf; (rpt3)nop; prede; (rpt6)nop; end",
        f"{LOW}; predt; predf; (rpt4)nop; prede; (rpt6)nop; end",
    ),
    "a kernel without lock": planted("QCTDD08407086", "nop; end", f"{LOCK}; end", chip("a730")),
    "one instruction that reads a constant": planted(
        "QCTDD13523866",
        "add.u r1.x, r0.x, c0.x; end",
        "add.u r1.x, r0.x, c0.x; mov.f32f32 r0.x, r0.x; end",
        chip("a750"),
    ),
    "an index in an early preamble": planted(
        "QCTDD10789828",
        f"shps #after; getone #after; {MOVA}; (ul)mov.u32u32 r49.x, c<a0.x + 1>; (sy)(ss)shpe;"
        "after:; (jp)end",
        keys=chip("a750") | {"program": {"early_preamble": True}},
        mended_keys=chip("a740"),
    ),
    "eleven waves at a barrier": planted(
        "more waves than", "bar.g", keys=kernel(17, 704), mended_keys=kernel(17, 640)
    ),
    "fair scheduling of ten waves": planted(
        "fair scheduling",
        "nop",
        keys=kernel(19, 64, round_robin=True),
        mended_keys=kernel(20, 64, round_robin=True),
    ),
    "(ei) on flat.b": planted(
        "QCTDD10204462",
        "flat.b (ei)r1.x, 0, 0; end",
        "flat.b r1.x, 0, 0; bary.f (ei)r63.x, 0, r0.x; end",
        FRAGMENT,
    ),
    "a fragment function without constants": planted(
        "QCTDD08517960",
        "end",
        keys=FRAGMENT | {"program": FRAGMENT["program"] | {"constants_vec4": 0}},
        mended_keys=FRAGMENT,
    ),
    "a prefetch without helpers": planted(
        "without helper lanes",
        PREFETCH,
        keys=FRAGMENT | {"fragment": {"varying_components": 0}},
        mended_keys=FRAGMENT,
    ),
    "a prefetch after the helpers' end": planted(
        "without helper lanes", f"(eq)nop; {PREFETCH}", PREFETCH, FRAGMENT
    ),
}


@pytest.mark.parametrize("name", RULES)
def test_the_static_check_finds_a_violation_and_accepts_the_mended_code(airlift, tmp_path, name):
    def check(code, keys):
        return Handwritten(airlift, tmp_path, code, whole=code.endswith("end"), **keys).check()

    complaint, broken, mended = RULES[name]
    status, message = check(*broken)
    assert status == 6
    assert complaint in message
    assert check(*mended) == (0, "")


def test_a_wave_that_has_ended_never_comes_to_a_barrier(airlift, tmp_path):
    body = settled("cmps.u.lt p0.x, r0.x, 64; br p0.x, #after; bar.g; after:\n(jp)nop")
    words = np.zeros((128, 4), np.uint32)
    result = Handwritten(airlift, tmp_path, body).start(words, threadgroup=128, expect=6)
    assert "waits for a wave that has ended" in result.stderr


@pytest.mark.parametrize("name", ["a730", "a740", "a750"])
def test_our_code_obeys_them(airlift, tmp_path, name):
    inputs = ROOT / "fixtures/errata", ROOT / "fixtures/run/stages.ll"
    airlift(*inputs, "-o", tmp_path, "--chip", name, "--verify")

    def description(path):
        return json.loads(next(tmp_path.rglob(path)).read_text())

    waves = description("odd-waves.ll/k.json")
    assert waves["kernel"]["max_threads"] % (2 * waves["program"]["wave_lanes"]) == 0

    polling = description("polling-load.ll/k.json")
    assert polling["kernel"]["round_robin"]
    assert polling["stats"]["waves"] <= 8
    code = next(tmp_path.rglob("polling-load.ll/k.asm")).read_text().splitlines()
    ((end, back),) = [(i, m[1]) for i, x in enumerate(code) if (m := re.search(r"#-(\d+)", x))]
    assert any("ccinv" in line for line in code[end - int(back) : end])

    fragment = description("stages.ll/flat.json")["fragment"]
    vectors = -(-fragment["padded_varying_components"] // 4)
    assert fragment["varying_components"] <= 4
    assert vectors == (1 if name == "a750" else 2)
