"""What instructions compute, against numpy."""

import numpy as np
import pytest
from machine_code import LANES, Handwritten, settled

COUNT = 4096
RANDOM = np.random.default_rng(3)
EDGES = [0, 1, 0x7FFF, 0x8000, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x7F800000, 0x00800000]
A, B, C = RANDOM.integers(0, 1 << 32, (3, COUNT), np.uint32)
A[:100], B[:100] = np.repeat(EDGES, 10), np.tile(EDGES, 10)
X, Y, Z = (RANDOM.normal(size=(3, COUNT)) * 4.0 ** RANDOM.integers(-8, 8, COUNT)).astype("f4")
LANE = np.arange(LANES, dtype=np.uint32)


def flush(x):
    return np.where(np.abs(x) < np.finfo(x.dtype).tiny, np.copysign(0, x), x).astype(x.dtype)


def half(words):
    return flush(words.astype(np.uint16).view("f2"))


def toward_zero(exact, dtype):
    nearest = exact.astype(dtype)
    return np.where(np.abs(nearest) > np.abs(exact), np.nextafter(nearest, dtype(0)), nearest)


def wide(words):
    return words.astype(np.int64)


def signed(words):
    return wide(words.view(np.int32))


def short(words):
    return wide(words.astype(np.int16))


def result_of(airlift, folder, body, *columns, **options):
    return Handwritten(airlift, folder, settled(body)).run(*columns, **options)[0]


# hr4.x and hr4.z are the low halves of r2.x and r2.y.
INTEGER = {
    "add.u (sat)r2.x, r2.x, r2.y": np.minimum(wide(A) + B, 0xFFFFFFFF),
    "sub.s (sat)r2.x, r2.x, r2.y": np.clip(signed(A) - signed(B), -(2**31), 2**31 - 1),
    "add.s (ei)r2.x, r2.x, r2.y": (signed(A) + signed(B)) >> 1,
    "add.s r2.x, hr4.x, hr4.z": short(A + B),
    "add.u r2.x, hr4.x, h(-1)": (A - 1) & 0xFFFF,
    "mul.s24 r2.x, r2.x, r2.y": (signed(A << 8) >> 8) * (signed(B << 8) >> 8),
    "mull.u r3.x, r2.x, r2.y; madsh.m16 r3.x, r2.x, r2.y, r3.x; madsh.m16 r2.x, r2.y, r2.x, r3.x":
        A * B,
    "ashr.b hr4.x, hr4.x, hr4.z": A & 0xFFFF0000 | (short(A) >> (B & 15)) & 0xFFFF,
    "shlg r2.x, 3, r2.x, r2.y": A << 3 | B,
    "and.b r2.x, r2.x, (neg)r2.y": A & ~B,
    "sel.b32 r2.x, (neg)r2.y, r2.x, r2.z": np.where(A, B ^ 0x80000000, C),
    "clz.b r2.x, r2.x": [32 - int(a).bit_length() if a else -1 for a in A],
    "cmps.s.lt r2.x, hr4.x, hr4.z": short(A) < short(B),
    "cov.u8s32 r2.x, hr4.x": A.astype(np.int8),
    "swz.u16u16 hr4.x, hr4.y, hr4.y, hr4.x": A << 16 | A >> 16,
    "dp4acc.mixed.low r2.x, r2.x, r2.y, r2.z":
        (wide(A.view("i1")) * B.view("u1")).reshape(-1, 4).sum(1) + C,
    "and.b hr6.x, hr4.x, h(3); mova a0.x, hr6.x; mov.u32u32 r2.x, c<a0.x>": (A & 3) + 1,
}  # fmt: skip


@pytest.mark.parametrize("body", INTEGER)
def test_integers(airlift, tmp_path, body):
    expected = np.array(INTEGER[body]).astype(np.int64) & 0xFFFFFFFF
    assert np.array_equal(result_of(airlift, tmp_path, body, A, B, C), expected)


FA, FB = flush(A.view("f4")), flush(B.view("f4"))
FLOAT = {
    "mul.f r2.x, r2.x, (absneg)r2.y": ((A, B), flush(FA * -np.abs(FB))),
    "mad.f32 r2.x, r2.x, r2.y, r2.z": ((X, Y, -X * Y), np.zeros(COUNT, "f4")),
    "add.f (sat)r2.x, r2.x, (0.5)": ((A,), np.clip(np.nan_to_num(FA + np.float32(0.5)), 0, 1)),
    "max.f r2.x, r2.x, (1.0)": ((A,), np.where(FA > 1, FA, np.float32(1))),
    "rndne.f r2.x, r2.x": ((X,), np.rint(X)),
    "mul.f hr4.x, hr4.x, hr4.z": ((A, B), flush(half(A) * half(B))),
    "mad.f16 hr4.x, hr4.x, hr4.z, hr5.x": ((A, B, C), flush(flush(half(A) * half(B)) + half(C))),
    "add.f hr4.x, r2.x, r2.y": ((X, Y), flush(toward_zero(X + Y, np.float16))),
    "cov.f16f32 r2.x, hr4.x": ((A,), half(A).astype("f4")),
    "cov.f32f16 hr4.x, r2.x": ((X,), flush(toward_zero(X, np.float16))),
    "cov.f32f16 (even)hr4.x, r2.x": ((X,), flush(X.astype("f2"))),
    "cov.u32f32 r2.x, r2.x": ((A,), toward_zero(A.astype("f8"), np.float32)),
    "cov.s32f32 (even)r2.x, r2.x": ((A,), signed(A).astype("f4")),
    "cov.s16f16 (even)hr4.x, hr4.x": ((A,), short(A).astype("f2")),
    "cov.f32s32 (sat)r2.x, r2.x": (
        (A,), np.clip(np.nan_to_num(FA.astype("f8")), -(2**31), 2**31 - 1).astype("i4"),
    ),
}  # fmt: skip


@pytest.mark.parametrize("body", FLOAT)
def test_floats_flush_truncate_and_do_not_fuse(airlift, tmp_path, body):
    columns, expected = FLOAT[body]
    bits = f"u{expected.itemsize}"
    result = result_of(airlift, tmp_path, body, *columns).astype(bits)
    both_nan = np.isnan(result.view(expected.dtype)) & np.isnan(expected)
    assert np.all((result == expected.view(bits)) | both_nan)


def ulps(count):
    return lambda value: count * 2.0 ** (np.floor(np.log2(np.abs(value))) - 23)


ANGLES = RANDOM.uniform(-np.pi, np.pi, COUNT).astype("f4")
APPROXIMATE = [
    ("rcp", X, np.reciprocal, ulps(1)),
    ("rsq", np.abs(X), lambda x: x**-0.5, ulps(1)),
    ("sqrt", np.abs(X), np.sqrt, ulps(1)),
    ("exp2", ANGLES * 30, np.exp2, ulps(2)),
    ("log2", np.abs(X) + 2, np.log2, ulps(2)),
    ("log2", 1.25 + ANGLES / 5, np.log2, lambda value: 2.0**-22),
    ("sin", ANGLES, np.sin, lambda value: 2.0**-14),
    ("cos", ANGLES, np.cos, lambda value: 2.0**-14),
]


@pytest.mark.parametrize(("name", "x", "function", "bound"), APPROXIMATE)
def test_approximations_use_their_whole_bound(airlift, tmp_path, name, x, function, bound):
    kernel = Handwritten(airlift, tmp_path, f"{name} r2.x, r2.x")
    exact, first, reversed_, second = (
        kernel.run(column, options=["--seed", seed])[0].view("f4")
        for column, seed in [(x, 0), (x, 1), (x[::-1].copy(), 1), (x, 2)]
    )
    true = function(x.astype("f8"))
    share = (first - true) / bound(true)

    assert np.array_equal(exact, true.astype("f4"))
    assert -1 <= share.min() < -0.95
    assert 0.95 < share.max() <= 1
    assert np.array_equal(first, reversed_[::-1])
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("rcp", {0.0: np.inf, -np.inf: -0.0, 8: 0.125, 2.0**127: 0, 1e-40: np.inf}),
        ("rsq", {0.0: np.inf, 4: 0.5, -1: np.nan}),
        ("log2", {0.0: -np.inf, 1: 0, 8: 3}),
        ("exp2", {0.0: 1, 3: 8, -np.inf: 0, 128: np.inf}),
        ("cos", {0.0: 1, np.inf: np.nan}),
    ],
)
def test_special_cases_are_exact(airlift, tmp_path, name, pairs):
    result = result_of(airlift, tmp_path, f"{name} r2.x, r2.x", np.array(list(pairs), "f4"))
    assert np.array_equal(result.view("f4"), list(pairs.values()), equal_nan=True)


ODD = "and.b p0.x, r0.x, 1"
ACROSS_LANES = {
    "shfl.xor.u32 r2.x, r2.x, 5": LANE ^ 5,
    "shfl.rdown.u32 r2.x, r2.x, 3": (LANE + 3) % LANES,
    "quad_shuffle.vert (u32)(x)r2.x, r2.x": LANE ^ 2,
    "brcst.active.w8 (u32)(x)r2.x, r2.x": np.where(LANE & 4, LANE & ~7 | 3, LANE),
    "movs.u32u32 r49.x, r2.x, 37; mov.u32u32 r2.x, r49.x": [37] * LANES,
    f"{ODD}; br !p0.x, #after; movmsk.w64 r49.x; mov.u32u32 r2.x, r49.y; after:\n(jp)nop":
        np.where(LANE & 1, 0xAAAAAAAA, LANE),
    f"{ODD}; predt; add.u r2.x, r2.x, 100; predf; mov.u32u32 r2.x, 7; prede":
        np.where(LANE & 1, LANE + 100, 7),
    f"{ODD}; ball p0.x, #after; mov.u32u32 r2.x, 1; after:\n(jp)nop": [1] * LANES,
    "getlast.w8 #after; mov.u32u32 r2.x, 99; after:\n(jp)nop": np.where(LANE < 7, LANE, 99),
    # Each lane leaves the loop at another time, and all meet again after it.
    "mov.u32u32 r3.x, 0; top:\nadd.u r3.x, r3.x, 1; cmps.u.le p0.x, r3.x, r0.x; br p0.x, #top\n"
    "(jp)shfl.xor.u32 r2.x, r3.x, 1": (LANE ^ 1) + 1,
    "mov.u32u32 r3.x, 0; stl.u32 l[r3.x], r3.x, 1;"
    "atomic.add.untyped.1d.u32.1.l r2.x, l[r3.x], r2.x": LANE * (LANE - 1) // 2,
}  # fmt: skip


@pytest.mark.parametrize("body", ACROSS_LANES)
def test_lanes(airlift, tmp_path, body):
    assert np.array_equal(result_of(airlift, tmp_path, body, LANE), ACROSS_LANES[body])


@pytest.mark.parametrize("barrier", ["bar.g", "nop"])
def test_only_a_barrier_shows_one_wave_the_stores_of_another(airlift, tmp_path, barrier):
    body = f"""shl.b r3.x, r0.x, 2; stl.u32 l[r3.x], r2.x, 1; {barrier};
               xor.b r3.x, r3.x, 256; ldl.u32 r2.x, l[r3.x], 1"""
    threads = np.arange(2 * LANES, dtype=np.uint32)
    result = result_of(airlift, tmp_path, body, threads, threadgroup=2 * LANES)
    assert np.array_equal(result, threads ^ LANES) == (barrier == "bar.g")
