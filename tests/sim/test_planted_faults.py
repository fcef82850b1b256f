"""Each kind of fault, planted in assembly, against the simulator and the static check."""

import numpy as np
import pytest
from machine_code import LANES, Handwritten, settled

INPUT = np.arange(4 * LANES, dtype=np.uint32).reshape(-1, 4)
LOAD = "ldg.u32 r3.x, g[r1.x], 1"
IF_LOW = "cmps.u.lt p0.x, r0.x, 8; (rpt4)nop; br !p0.x, #after"

# The body with {} for what is missing, what mends it, and the complaint.
MISSING = {
    "sy": (f"{LOAD}; {{}}add.u r2.x, r3.x, 1", "(sy)", "reads r3.x without the (sy)"),
    "sy before a write": (f"{LOAD}; {{}}mov.u32u32 r3.x, 1", "(sy)", "writes r3.x without"),
    "sy on a half": (f"{LOAD}; {{}}cov.u16u32 r2.x, hr6.y", "(sy)", "reads hr6.y without"),
    "ss": ("rcp r3.x, r2.x; {}add.f r2.y, r3.x, r3.x", "(ss)", "reads r3.x without the (ss)"),
    "ss for a source": ("rcp r3.x, r2.x; {}mov.u32u32 r2.x, 0", "(ss)", "writes r2.x without"),
    "ss for a store": (
        "stp.u32 p[r0.y], r2.x, 1; {}mov.u32u32 r2.x, 0", "(ss)", "writes r2.x without the (ss)",
    ),
    "ss for a shared register": (
        "add.u r49.x, r48.x, 1; add.u r49.y, r49.x, 1; {}add.u r2.x, r2.x, r49.y",
        "(ss)", "reads r49.y without the (ss)",
    ),
    "ss for a scalar of another size": (
        "add.u r49.x, r48.x, 1; {}cov.u16u32 r49.y, hr50.x", "(ss)", "reads hr50.x without",
    ),
    "ss for a constant": (
        "shps #after; getone #after; stc.u32 c[4], r48.x, 1; {}mov.u32u32 r49.x, c1.x;"
        "(sy)(ss)shpe; after:; (jp)nop",
        "(ss)", "reads c1.x without the (ss)",
    ),
    "waits after the preamble": (
        "shps #after; getone #after; (sy){}shpe; after:; (jp)nop", "(ss)", "ends the preamble",
    ),
    "waits after a barrier": ("bar.g; (ss){}add.u r2.x, r2.x, 1", "(sy)", "follows a barrier"),
    "sy on one path": (
        f"{LOAD}; {IF_LOW}; (sy)nop; after:; (jp){{}}add.u r2.x, r3.x, 1", "(sy)", "the (sy)",
    ),
    "sy around a loop": (
        f"mov.u32u32 r3.x, 0; (rpt1)nop; top:; {{}}cmps.u.ne p0.x, r3.x, r3.x; {LOAD}; (rpt4)nop;"
        "br p0.x, #top",
        "(sy)", "reads r3.x without the (sy)",
    ),
    "an ALU delay": (
        "(nop1) add.u r3.x, r2.x, 1; {}add.u r2.x, r3.x, 1", "nop;", "reads r3.x before its delay",
    ),
    "a delay for mad's third source": (
        "add.u r3.x, r2.x, 1; {}mad.s24 r2.x, r2.y, r2.y, r3.x", "nop;", "before its delay",
    ),
    "a delay for another size": (
        "add.u r3.x, r2.x, 1; (rpt3)nop; {}cov.u16u32 r2.x, hr6.x", "nop;", "before its delay",
    ),
    "a delay for another unit": (
        "add.u r3.x, r2.x, 1; (rpt3)nop; {}rcp r2.y, r3.x", "nop;", "before its delay",
    ),
    "a delay after a repeat": (
        "(rpt2)add.u r3.x, (r)r2.x, 1; nop; {}add.u r2.x, r3.z, 1", "nop;", "reads r3.z before",
    ),
    "a delay for a predicate": (
        "cmps.u.lt p0.x, r0.x, 8; (rpt3)nop; {}br p0.x, #1", "nop;", "reads p0.x before",
    ),
    "a delay for an address": (
        "mova a0.x, 1; (rpt3)nop; {}mov.u32u32 r2.x, c<a0.x + 1>", "nop;", "reads a0.x before",
    ),
    "a write": ("{}add.u r2.x, r3.x, 1", "mov.u32u32 r3.x, 0; (rpt1)nop;", "undefined"),
    "a write on one path": (
        f"{{}}{IF_LOW}; mov.u32u32 r3.x, 1; after:; (jp)(rpt1)nop; add.u r2.x, r3.x, 1",
        "mov.u32u32 r3.x, 0;", "undefined",
    ),
    "a write to half of a register": (
        "mov.u16u16 hr6.x, 1; {}(rpt4)nop; add.u r2.x, r3.x, 1", "mov.u16u16 hr6.y, 1;",
        "undefined",
    ),
    "a write behind a copy": (
        "{}(rpt1)nop; mov.u32u32 r2.x, r3.x", "mov.u32u32 r3.x, 0;", "undefined",
    ),
    "a write after the last use": (
        "add.u r3.x, (last)r2.x, 1; {}nop", "mov.u32u32 r2.x, 0;", "undefined",
    ),
    "a write to a constant": (
        "shps #after; getone #after; {}(sy)(ss)shpe; after:; (jp)mov.u32u32 r2.x, c1.x",
        "stc.u32 c[4], r48.x, 1;", "undefined",
    ),
    "a write to a shared register": (
        "{}(ss)add.u r2.x, r2.x, r50.x", "mov.u32u32 r50.x, 0;", "undefined",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", MISSING)
def test_both_find_what_is_missing_and_accept_the_mended_code(airlift, tmp_path, name):
    template, mend, complaint = MISSING[name]
    template = "mov.u32u32 r0.y, 0; (rpt5)nop;" + template

    broken = Handwritten(airlift, tmp_path, template.format(""))
    code, message = broken.check()
    assert code == 6
    assert complaint in message
    assert complaint in broken.start(INPUT, expect=6).stderr

    mended = Handwritten(airlift, tmp_path, template.format(mend))
    assert mended.check() == (0, "")
    mended.start(INPUT)


ILLEGAL = {
    "a register past the footprint": ("mov.u32u32 r8.x, 0", "r8.x, beyond the declared"),
    "a repeat past the footprint": ("(rpt1)mov.u32u32 r7.w, 0", "r8.x, beyond the declared"),
    "a half past the footprint": ("mov.u16u16 hr16.x, 0", "hr16.x, beyond the declared"),
    "a constant past the footprint": ("mov.u32u32 r2.x, c4.x", "c4.x, beyond the declared"),
    "an unknown instruction": ("setrm r2.x, r2.x", "unknown instruction"),
    "bits that are no instruction": ("raw 0x5ff0000000000000", "unknown instruction"),
    "a modifier that means nothing": ("and.b (sat)r2.x, r2.x, 1", "modifier"),
    "a branch out of the code": ("jump #-100", "branches out of the code"),
    "a vector source for the scalar ALU": ("add.u r49.x, r2.x, 1", "not shared"),
    "a stranded alias": ("alias.tex.b32.0 r40.x, (0x1); nop", "between aliases"),
}


@pytest.mark.parametrize("name", ILLEGAL)
def test_both_refuse_an_illegal_instruction(airlift, tmp_path, name):
    body, complaint = ILLEGAL[name]
    kernel = Handwritten(airlift, tmp_path, body)
    code, message = kernel.check()
    assert code == 6
    assert complaint in message
    assert complaint in kernel.start(INPUT, expect=6).stderr


def test_an_early_preamble_has_no_general_registers(airlift, tmp_path):
    body = "shps #4; getone #3; mov.u32u32 r3.x, 0; (sy)(ss)shpe; (jp)end"
    assert Handwritten(airlift, tmp_path, body, whole=True).check() == (0, "")
    early = Handwritten(airlift, tmp_path, body, {"early_preamble": True}, whole=True)
    assert "in an early preamble" in early.check()[1]


def test_code_must_end(airlift, tmp_path):
    kernel = Handwritten(airlift, tmp_path, "nop", whole=True)
    assert "past the end" in kernel.check()[1]
    assert "past the end" in kernel.start(INPUT, expect=6).stderr


NESTED = "; ".join(f"cmps.u.eq p0.x, r0.x, {i}; br p0.x, #to{i}" for i in range(3))
AT_RUN_TIME = {
    "a load past the buffer": ("ldg.u32 r2.x, g[r1.x+1024], 1", "outside every buffer"),
    "a load that ends past it": ("ldg.u32 r2.x, g[r1.x+1020], 2", "outside every buffer"),
    "a store before it": ("stg.u32 g[r1.x-4], r2.x, 1", "outside every buffer"),
    "a lost carry": (
        "add.u r3.x, r1.x, 512; mov.u32u32 r3.y, r1.y; ldg.u32 r2.x, g[r3.x], 1",
        "outside every buffer",
    ),
    "a misaligned load": ("ldg.u32 r2.x, g[r1.x+2], 1", "misaligned"),
    "threadgroup memory": ("ldl.u32 r2.x, l[r1.z], 1", "in lane 32, outside threadgroup memory"),
    "private memory": ("stp.u32 p[r1.z], r2.x, 1", "in lane 1, outside private memory"),
    "a word past a uniform buffer": ("ldc.offset0.1.imm.base0 r2.x, 32, 0", "undefined"),
    "a slot without a descriptor": ("ldc.offset0.1.imm.base0 r2.x, 0, 1", "slot 1 of set 0"),
    "a slot that differs by lane": ("ldc.offset0.1.uniform.base0 r2.x, 0, r0.x", "the same in"),
    "a shuffle that differs by lane": ("shfl.xor.u32 r2.x, r2.x, r0.x", "the same in all"),
    "a constant stored by all lanes": ("stc.u32 c[4], r48.x, 1", "outside the preamble"),
    "an index past the registers": (
        "mova a0.x, 40; mov.u32u32 r<a0.x + 12>, 0", "beyond the declared footprint",
    ),
    "lanes that meet without jp": (
        "cmps.u.lt p0.x, r0.x, 8; br p0.x, #after; nop; after:\nnop", "has no (jp)",
    ),
    "the branch stack": (
        f"{NESTED}; to2:\n(jp)nop; to1:\n(jp)nop; to0:\n(jp)nop", "branch stack",
    ),
    "an undefined condition": ("cmps.u.eq p0.x, r3.x, 0; br p0.x, #1", "condition that is undef"),
    "an endless loop": ("jump #0", "past the limit of 1000 steps"),
}  # fmt: skip


@pytest.mark.parametrize("name", AT_RUN_TIME)
def test_the_simulator_finds_what_depends_on_values(airlift, tmp_path, name):
    body, complaint = AT_RUN_TIME[name]
    kernel = Handwritten(airlift, tmp_path, settled(body))
    assert complaint in kernel.start(INPUT, "--step-limit", 1000, expect=6).stderr
    assert not (tmp_path / "buffer0.bin").exists()


@pytest.mark.parametrize(
    "body",
    [
        "mov.u32u32 r4.x, r3.x; stp.u32 p[r3.y], r4.x, 1; mov.u32u32 r2.x, 0",
        "sel.b32 r2.x, r3.x, r3.y, r3.y",
        "and.b r2.x, r3.x, r3.y",
        "min.u r2.x, r3.y, r3.x",
        "cmps.u.eq p0.x, r3.x, 0; cmps.u.eq p0.y, r3.y, 0; mov.u32u32 r2.x, 0; brao p0.x, p0.y, #1",
        "shps #after; getone #after; jump #skip; stc.u32 c[4], r48.x, 1; skip:\n(sy)(ss)shpe;"
        "after:\n(jp)cmps.u.eq r2.x, r3.y, c1.x",
    ],
)
def test_an_undefined_value_that_cannot_matter_is_no_fault(airlift, tmp_path, body):
    kernel = Handwritten(airlift, tmp_path, settled(f"mov.u32u32 r3.y, 0; {body}"))
    assert not kernel.run(INPUT[:, 0] + 1)[0].any()
