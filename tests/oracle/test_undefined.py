"""What the oracle takes to be undefined, and the nearest thing that it does not."""

import struct

import pytest
from oracle_support import OUT, interpret, kernel

BARRIER = "call void @air.wg.barrier(i32 2, i32 1)"
ADD = "call i32 @air.atomic.global.add.u.i32(p1 %out, i32 %id, i32 0, i32 2, i1 true)"
ODD = "%odd = trunc i32 %id to i1"


def neighbour(distance, between=""):
    return (
        f"store i32 %id, p3 %own; {between}; %n = xor i32 %local, {distance}; "
        "%p = getelementptr i32, p3 @shared, i32 %n; %r = load i32, p3 %p"
    )


def branch_on(condition):
    return f"{condition}; br i1 %c, label %a, label %b; a:; br label %b; b:"


ENDINGS = {
    "past the end": ("%p = getelementptr i32, p1 %at, i32 961; %r = load i32, p1 %p", "bounds"),
    "up to the end": ("%p = getelementptr i32, p1 %at, i32 960; %r = load i32, p1 %p", "ran"),
    "before the start": ("%p = getelementptr i8, p1 %in, i32 -1; load i8, p1 %p", "bounds"),
    "into another buffer": (
        "%p = getelementptr i8, p1 %in, i64 17179869184; load i8, p1 %p",
        "bounds",
    ),
    "into another buffer in two steps": (
        "%far = getelementptr i8, p1 %in, i64 -1099511627776; "
        "%p = getelementptr i8, p1 %far, i64 38654705664; load i8, p1 %p",
        "bounds",
    ),
    "further out than any buffer is long, and back": (
        "%far = getelementptr inbounds i8, p1 %in, i64 3221225472; "
        "%p = getelementptr inbounds i8, p1 %far, i64 -3221225472; load i8, p1 %p",
        "bounds",
    ),
    "a little way out, and back": (
        "%far = getelementptr inbounds i8, p1 %in, i64 -4096; "
        "%p = getelementptr inbounds i8, p1 %far, i64 4096; load i8, p1 %p",
        "ran",
    ),
    "a matrix in another buffer": (
        "call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(p1 %in, i64 8, "
        "<2 x i64> <i64 4294967296, i64 0>, i1 false)",
        "bounds",
    ),
    "past a private array": (
        "%a = alloca [4 x i32]; %p = getelementptr i32, ptr %a, i32 %id; store i32 1, ptr %p",
        "bounds",
    ),
    "null": ("load i32, p1 null", "bounds"),
    "misaligned": ("%p = getelementptr i8, p1 %in, i32 2; load i32, p1 %p, align 4", "misaligned"),
    "packed": ("%p = getelementptr i8, p1 %in, i32 2; load i32, p1 %p, align 2", "ran"),
    "read-only": ("store i32 1, p1 %x.at", "read-only"),
    "two writes": ("store i32 %id, p1 %out", "race"),
    "two writes of one value": ("store i32 7, p1 %out", "ran"),
    "one value over another's reads": (
        "%c = icmp eq i32 %id, 0; br i1 %c, label %a, label %b; a:; store i32 1, p3 @shared; "
        "load i32, p3 @shared; br label %b; b:; store i32 0, p3 @shared",
        "race",
    ),
    "read before a write": ("%v = load i32, p1 %out; %r = add i32 %v, 1", "race"),
    "another SIMD group's write": (neighbour(32), "race"),
    "behind a barrier": (neighbour(32, BARRIER), "ran"),
    "in lockstep": (neighbour(1), "ran"),
    "atomic sums": (ADD, "ran"),
    "an atomic's result": (f"%old = {ADD}; store i32 %old, p3 %own", "order of atomics"),
    "a plain read of a sum": (f"{ADD}; load i32, p1 %out", "order of atomics"),
    "a sum behind a barrier": (f"{ADD}; {BARRIER}; load i32, p1 %out", "ran"),
    "a branch on undef": (branch_on("%c = icmp eq i32 undef, %id"), "is undefined"),
    "a branch on known bits": (
        branch_on("%v = shl i32 undef, 1; %c = trunc i32 %v to i1"),
        "ran",
    ),
    "an undefined address": (
        "%i = load i32, p3 %own; %p = getelementptr i8, p1 %in, i32 %i; load i8, p1 %p",
        "is undefined",
    ),
    "a branch within the error": (
        branch_on("%s = fdiv fast float 3.0, 3.0; %c = fcmp olt float %s, 1.0"),
        "inexact float",
    ),
    "a branch beyond the error": (
        branch_on("%s = fdiv fast float 3.0, 3.0; %c = fcmp olt float %s, 1.5"),
        "ran",
    ),
    "different barriers": (
        f"%c = icmp ult i32 %id, 32; br i1 %c, label %a, label %b; a:; {BARRIER}; ret void; "
        f"b:; {BARRIER}",
        "some threads only",
    ),
    "half a matrix": (
        f"{ODD}; br i1 %odd, label %a, label %b; a:; call <64 x float> "
        "@air.simdgroup_matrix_8x8_load.v64f32.p1f32(p1 %in, i64 8, <2 x i64> zeroinitializer, "
        "i1 false); br label %b; b:",
        "some threads only",
    ),
    "a false assumption": (f"{ODD}; call void @llvm.assume(i1 %odd)", "assumes"),
    "no end": ("br label %a; a:; br label %a; b:", "does not end"),
    "an unknown function": ("call void @air.nothing_of_the_kind()", "lacks"),
}


@pytest.mark.parametrize(("body", "ending"), ENDINGS.values(), ids=ENDINGS)
def test_ending(tmp_path, body, ending):
    assert ending in interpret(tmp_path, kernel(body))[0]


def test_no_barrier_orders_two_threadgroups(tmp_path):
    text = kernel(f"%p = getelementptr i32, p1 %out, i32 %local; {BARRIER}; store i32 %id, p1 %p")
    assert interpret(tmp_path, text)[0] == "ran"
    assert "race" in interpret(tmp_path, text, groups=2)[0]


ALL = 0xFFFFFFFF
UNKNOWN_BITS = {
    "division by zero": ("%r = udiv i32 1, %x", ALL),
    "the one quotient that overflows": ("%r = sdiv i32 -2147483648, -1", ALL),
    "a shift by the width": ("%r = shl i32 1, 32", 0),
    "signed overflow": ("%r = add nsw i32 2147483647, 1", ALL),
    "plain overflow": ("%r = add i32 2147483647, 1", 0),
    "threadgroup memory": ("%r = load i32, p3 %own", ALL),
    "half of a variable": (
        "%a = alloca i32; store i16 1, ptr %a; %r = load i32, ptr %a",
        ALL << 16,
    ),
    "a new lifetime": (
        "%a = alloca i32; store i32 1, ptr %a; call void @llvm.lifetime.start.p0(ptr %a); "
        "%r = load i32, ptr %a",
        ALL,
    ),
    "a masked undef": ("%r = and i32 undef, 255", 255),
    "a lane that is not there": ("%r = call i32 @air.simd_shuffle.u.i32(i32 %id, i16 5)", 0),
    "a lane past the group": ("%r = call i32 @air.simd_shuffle.u.i32(i32 %id, i16 32)", ALL),
    "a float that does not fit": (
        "%r = call i32 @air.convert.s.i32.f.f32(float 4294967296.0)",
        0,
    ),
    "a fast root of a negative number": (
        "%p = call float @air.fast_pow.f32(float -2.0, float 0.5); %r = bitcast float %p to i32",
        ALL,
    ),
    "a fast angle of two infinities": (
        "%p = call float @air.fast_atan2.f32(float 0x7FF0000000000000, float 0x7FF0000000000000); "
        "%r = bitcast float %p to i32",
        ALL,
    ),
    "NaN to an integer": ("%r = call i32 @air.convert.s.i32.f.f32(float 0x7FF8000000000000)", 0),
}


@pytest.mark.parametrize(("body", "unknown"), UNKNOWN_BITS.values(), ids=UNKNOWN_BITS)
def test_unknown_bits(tmp_path, body, unknown):
    _, [written] = interpret(tmp_path, kernel(body), threads=1)
    assert written.unknown == unknown & ALL


# The operands, and the least and the most that the error may be.
ULP = 2.0**-23
ERRORS = {
    "a strict sum": ("%r = fadd float %x, %y", (0.1, 0.7), 0, 0),
    "a strict quotient": ("%r = fdiv float %x, %y", (0.1, 0.7), 0, 0),
    "fma with fast flags": (
        "%r = call fast float @air.fma.f32(float %x, float %y, float %x)",
        (0.1, 0.7),
        0,
        0,
    ),
    "a fast sum": ("%r = fadd fast float %x, %y", (0.1, 0.7), ULP / 2, 2 * ULP),
    "a fast sum of integers": ("%r = fadd fast float %x, %y", (3, 4000), 0, 0),
    "cancellation": (
        "%s = fsub fast float %x, %x; %r = fadd fast float %s, %y",
        (1024, 0.1),
        512 * ULP,
        4096 * ULP,
    ),
    "a sum that is exact by luck": (
        "%r = fadd fast float %x, %y",
        (1 + 2.0**-20, 2.0**-20),
        ULP / 2,
        2 * ULP,
    ),
    "a fast sine": ("%r = call float @air.fast_sin.f32(float %x)", (1, 0), 2**-13, 2**-12),
    "a precise sine": ("%r = call float @air.sin.f32(float %x)", (1, 0), 2 * ULP, 5 * ULP),
    "an error that floor removes": (
        "%s = fdiv fast float %x, %y; %r = call float @air.floor.f32(float %s)",
        (7, 3),
        0,
        0,
    ),
    "an error that floor widens": (
        "%s = fdiv fast float %x, %y; %r = call float @air.floor.f32(float %s)",
        (6, 3),
        1,
        1.01,
    ),
    "an error through memory": (
        "%s = fdiv fast float %x, %y; store float %s, p3 %own; "
        "%i = load i32, p3 %own; %r = bitcast i32 %i to float",
        (1, 1.5),
        ULP,
        3 * ULP,
    ),
    "an inexact zero": (
        "%s = fdiv fast float %x, %y; %r = fsub float %s, %s",
        (2.0**-120, 3),
        2.0**-143,
        2.0**-140,
    ),
    "a denormal product": (
        "%r = fmul float %x, %y",
        (2.0**-100, 2.0**-30),
        0.99 * 2**-130,
        2.0**-129,
    ),
}


@pytest.mark.parametrize(("body", "operands", "least", "most"), ERRORS.values(), ids=ERRORS)
def test_error(tmp_path, body, operands, least, most):
    data = struct.pack("<2f", *operands)
    _, [written] = interpret(tmp_path, kernel(body, kind="float"), data, threads=1)
    assert least <= written.error <= most
    assert most or not written.unknown


COUNT = (
    "%{0}.mask = call i64 @air.simd_ballot.i64(i1 true); "
    "%{0}.wide = call i64 @llvm.ctpop.i64(i64 %{0}.mask); %{0} = trunc i64 %{0}.wide to i32"
).format
REJOINING = {
    "after an if": (
        f"{ODD}; br i1 %odd, label %a, label %b; a:; br label %b; b:; {COUNT('r')}",
        "",
        lambda lane: 32,
    ),
    "within an if": (
        f"{ODD}; br i1 %odd, label %a, label %b; a:; {COUNT('n')}; br label %b; "
        "b:; %r = phi i32 [0, %entry], [%n, %a]",
        "",
        lambda lane: 16 * (lane % 2),
    ),
    "after a loop": (
        "br label %a; a:; %i = phi i32 [0, %entry], [%j, %a]; %j = add i32 %i, 1; "
        f"%c = icmp ult i32 %i, %id; br i1 %c, label %a, label %b; b:; {COUNT('r')}",
        "",
        lambda lane: 32,
    ),
    "at each iteration": (
        f"{ODD}; br label %a; a:; %i = phi i32 [0, %entry], [1, %b], [1, %c]; {COUNT('r')}; "
        "%done = icmp eq i32 %i, 1; br i1 %done, label %d, label %b; "
        "b:; br i1 %odd, label %a, label %c; c:; br label %a; d:",
        "",
        lambda lane: 32,
    ),
    "on return": (
        f"{ODD}; call void @f(i1 %odd); {COUNT('r')}",
        "define void @f(i1 %c) {\nbr i1 %c, label %a, label %b\na:\nret void\nb:\nret void\n}",
        lambda lane: 32,
    ),
    "without the lanes that trapped": (
        "%c = icmp ugt i32 %id, 19; br i1 %c, label %a, label %b; "
        f"a:; call void @llvm.trap(); br label %b; b:; {COUNT('r')}",
        "",
        lambda lane: 20 if lane < 20 else None,
    ),
}


@pytest.mark.parametrize(("body", "top", "expected"), REJOINING.values(), ids=REJOINING)
def test_where_lanes_rejoin(tmp_path, body, top, expected):
    _, written = interpret(tmp_path, kernel(body, top), threads=32)
    words = {scalar.offset // 4: scalar.bits for scalar in written if scalar.argument == OUT}
    assert [words.get(lane) for lane in range(32)] == [expected(lane) for lane in range(32)]
