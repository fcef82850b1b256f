"""What fast-math flags, constants and --native-math change, and the calls with odd shapes."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numerics import conversions, floats, integers
from numerics.formats import BFLOAT, FLOAT, HALF, I1, I8, I16, I32, I64, Float
from numerics.harness import Check, Program, module

INF, NAN = float("inf"), float("nan")
CHECKS = {c.label: c for c in [*floats.checks(), *conversions.checks(), *integers.checks()]}


@pytest.fixture
def compiled(airlift, tmp_path):
    return lambda check: Program(airlift.path, check, tmp_path)


def snippet(code, operands, results):
    return Check("snippet", "", code.replace("; ", "\n"), operands, results, None, None)


def evaluate(program, *operands):
    check = program.check
    with np.errstate(all="ignore"):
        bits = [t.encode(np.array([x])) for t, x in zip(check.operands, operands, strict=True)]
    columns = zip(check.results, program.run(bits, seed=1), strict=True)
    return [t.decode(x)[0] if isinstance(t, Float) else int(x[0]) for t, x in columns]


def same(got, wanted):
    """Tells the zeros apart, and takes NaN as equal to itself."""
    return [repr(float(x)) for x in got] == [repr(float(x)) for x in wanted]


def test_a_fast_angle_with_a_huge_rise(compiled):
    code = "%r0 = call float @air.fast_atan2.f32(float %a, float %b)"
    program = compiled(snippet(code, [FLOAT, FLOAT], [FLOAT]))
    assert evaluate(program, 2.0**127, 2.0**125) == [pytest.approx(np.arctan(4), 1e-6)]


def exact_sequences(program):
    return json.loads((program.folder / "check.json").read_text())["exact_sequences"]


FLAGS = ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"]


@pytest.mark.parametrize("flag", FLAGS)
def test_only_arcp_and_afn_give_up_exact_division(compiled, flag):
    code = f"%r0 = fdiv {flag} float %a, %b"
    approximate = flag in ("arcp", "afn")
    inputs = floats.within(2**50, 8, 8)
    check = floats.float_check("fdiv", FLOAT, code, np.divide, inputs, 2.5 * approximate, True)
    program = compiled(check)
    assert program.measure(2048).worst <= check.bound.limit
    assert (program.instructions()[0] == 2) == approximate
    assert exact_sequences(program) == (not approximate)


@pytest.mark.parametrize("flag", FLAGS)
def test_only_afn_gives_up_exact_roots(compiled, flag):
    code = f"%r0 = call {flag} float @llvm.sqrt.f32(float %a)"
    program = compiled(floats.float_check("sqrt", FLOAT, code, np.sqrt, floats.ROOTS, 0, True))
    assert (program.measure(2048).worst > 0) == (flag == "afn")
    assert (program.instructions()[0] == 1) == (flag == "afn")


@pytest.mark.parametrize("name", ["sqrt", "rsqrt"])
def test_fast_half_roots_are_one_instruction(compiled, name):
    (row,) = [row for row in floats.FUNCTIONS if row.name == name]
    code = f"%r0 = call fast half @air.{name}.f16(half %a)"
    check = floats.float_check(name, HALF, code, row.function, floats.ROOTS, 1, True)
    assert compiled(check).measure(1024).worst <= 1
    assert compiled(replace(check, options=("--flush-half-denormals",))).instructions()[0] == 1


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(
    ("there", "back", "operand", "result", "value", "rounded"),
    [
        (
            "half @air.convert.f.f16.f.f32",
            "float @air.convert.f.f32.f.f16",
            FLOAT,
            FLOAT,
            2049,
            2048,
        ),
        ("half @air.convert.f.f16.f.f32", "i32 @air.convert.s.i32.f.f16", FLOAT, I32, 2049, 2048),
        ("half @air.convert.f.f16.s.i32", "float @air.convert.f.f32.f.f16", I32, FLOAT, 2049, 2048),
        (
            "float @air.convert.f.f32.u.i32",
            "i32 @air.convert.u.i32.f.f32",
            I32,
            I32,
            2**24 + 1,
            2**24,
        ),
    ],
)
def test_fast_math_skips_no_rounding_between_conversions(
    compiled, native, there, back, operand, result, value, rounded
):
    between = there.split()[0]
    flag = "fast" if result is FLOAT else ""
    code = f"%s = call fast {there}({operand.name} %a); %r0 = call {flag} {back}({between} %s)"
    check = replace(snippet(code, [operand], [result]), options=("--native-math",) * native)
    assert evaluate(compiled(check), value) == [rounded]


# Code that an optimiser would fold, the flags that let it, and an operand with its result.
TEMPTATIONS = [
    ("%r0 = fadd FLAG float %a, 0.0", {"nsz"}, -0.0, 0.0),
    ("%r0 = fmul FLAG float %a, 0.0", {"nsz"}, -1.0, -0.0),
    ("%r0 = fmul FLAG float %a, 0.0", {"nnan", "ninf"}, INF, NAN),
    ("%r0 = fsub FLAG float %a, %a", {"nnan", "ninf"}, INF, NAN),
    ("%r0 = fdiv FLAG float 1.0, %a", {"ninf", "nsz"}, -0.0, -INF),
    ("%s = fadd FLAG float %a, 1.0e8; %r0 = fsub FLAG float %s, 1.0e8", {"reassoc"}, 1.0, 0.0),
    ("%u = fcmp FLAG uno float %a, %a; %r0 = uitofp i1 %u to float", {"nnan"}, NAN, 1.0),
]


@pytest.mark.parametrize("flag", ["", *FLAGS])
def test_a_flag_allows_nothing_else(compiled, flag):
    for code, allowing, operand, result in TEMPTATIONS:
        if flag not in allowing:
            program = compiled(snippet(code.replace("FLAG", flag), [FLOAT], [FLOAT]))
            assert same(evaluate(program, operand), [result]), code


@pytest.mark.parametrize("label", ["fdiv_float", "fma_float", "sqrt_float", "sin_float"])
def test_strict_beside_fast(compiled, label):
    """The same operation on the same operands, fast, must not stand in for the strict one."""
    check = CHECKS[label]
    fast = (
        check.code.replace("%r0", "%r1").replace("fdiv", "fdiv fast").replace("call", "call fast")
    )
    fast = fast.replace("air.s", "air.fast_s").replace("air.fma", "llvm.fmuladd")
    both = replace(check, code=f"{fast}\n{check.code}", results=[FLOAT, FLOAT])
    assert compiled(both).measure(4096).worst <= check.bound.limit


@pytest.mark.parametrize("label", ["fma_float", "fma_half", "sqrt_float", "tanh_float"])
def test_flags_on_a_precise_call_change_nothing(compiled, label):
    check = replace(CHECKS[label], code=CHECKS[label].code.replace("call", "call fast"))
    assert compiled(check).measure(4096).worst <= check.bound.limit


def test_fma_has_a_short_common_path(compiled):
    assert compiled(CHECKS["fma_float"]).instructions()[1] <= 40


def test_zero_factors_stay_on_the_common_path(compiled):
    """The rare branch takes a zero for 2^-127, so right results show that it was not taken."""
    program = compiled(CHECKS["fma_float"])
    assert same(evaluate(program, 0, 2.0**100, 2.0**-100), [2.0**-100])
    assert same(evaluate(program, -3, 0, -0.0), [-0.0])


@pytest.mark.parametrize("type_", [FLOAT, HALF, BFLOAT], ids=lambda type_: type_.suffix)
@pytest.mark.parametrize("factor", [0.0, -1.0, -2.0, 1024.0, 0.125, -(2.0**-14)])
def test_fma_by_a_power_of_two_is_exact_and_cheap(compiled, type_, factor):
    """Most of the products are near an end of the range, and the addends are like them."""

    def inputs(type_, random, count):
        ends = random.choice([1 - type_.bias, 0, type_.bias], count)
        sizes = [
            2 ** (ends + random.uniform(-3, 3, count)) * scale for scale in (1 / (factor or 1), 1)
        ]
        return [type_.encode(size * random.choice([-1, 1], count)) for size in sizes]

    def exact(a, c):
        return floats.fma_to_odd(a, np.full_like(a, factor), c)

    name = type_.name
    code = f"%r0 = call {name} @air.fma.{type_.suffix}({name} %a, {name} {factor:.13e}, {name} %b)"
    program = compiled(floats.float_check("fma", type_, code, exact, inputs))
    assert program.measure(4096).worst == 0
    assert type_ is not FLOAT or program.instructions()[0] <= (
        5 if abs(factor) not in (0, 1) else 2
    )


@pytest.mark.parametrize(
    ("label", "operands", "exact", "native"),
    [
        ("fma_float", [1 + 2**-23, 1 - 2**-23, -1], -(2**-46), 0),
        ("fma_half", [1 + 2**-6, 1 - 2**-6, -1], -(2**-12), 0),
        ("to_float_half", [2**-24], 2**-24, 0),
        ("to_half_float", [-(2**-20)], -(2**-20), -0.0),
    ],
)
def test_native_math_is_the_bare_instruction(compiled, label, operands, exact, native):
    program = compiled(CHECKS[label])
    assert same(evaluate(program, *operands), [exact])
    assert exact_sequences(program) > 0
    program = compiled(replace(CHECKS[label], options=("--native-math",)))
    assert same(evaluate(program, *operands), [native])
    assert (exact_sequences(program), program.instructions()[0]) == (0, 1)


@pytest.mark.parametrize("type_", [I8, I16, I32, I64], ids=str)
@pytest.mark.parametrize("opcode", ["udiv", "sdiv", "urem", "srem"])
def test_division_by_constants(compiled, opcode, type_):
    width = integers.Width(type_.bits, opcode[0] == "s")
    divide = integers.quotient if "div" in opcode else integers.remainder
    divisors = [type_.numbers(type_.encode(np.array([y])), width.signed)[0] for y in (7, 16, -3)]
    code = [f"%q{i} = {opcode} {type_.name} %a, {y}" for i, y in enumerate(divisors)]
    code += [f"%s = xor {type_.name} %q0, %q1", f"%r0 = xor {type_.name} %s, %q2"]

    def reference(w, x):
        return divide(w, x, divisors[0]) ^ divide(w, x, divisors[1]) ^ divide(w, x, divisors[2])

    check = integers.integer_check(opcode, width, "\n".join(code), [type_], reference)
    assert compiled(check).measure(512).worst == 0


def pair(type_):
    vector = f"<2 x {type_}>"
    first = f"%p = insertelement {vector} poison, {type_} %a, i32 0"
    return f"{first}; %v = insertelement {vector} %p, {type_} %b, i32 1; "


def reduction(name, type_, start=""):
    t = type_.name
    return (
        pair(t) + f"%r0 = call {t} @{name}.v2{type_.suffix}({start}<2 x {t}> %v)",
        [type_] * 2,
        [type_],
    )


def sincos(name):
    code = f"%r0 = call float @air.{name}.f32(float %a, ptr %p)"
    return f"%p = alloca float; {code}; %r1 = load float, ptr %p", [FLOAT], [FLOAT] * 2


def converted(to, to_sign, source, sign):
    return conversions.convert(to, to_sign, source, sign), [source], [to]


def cast(opcode, source, to):
    return f"%r0 = {opcode} {source.name} %a to {to.name}", [source], [to]


def unary(name):
    return f"%r0 = call float @{name}.f32(float %a)", [FLOAT], [FLOAT]


EXAMPLES = [
    (converted(I32, "u", I8, "s"), [-2], [2**32 - 2]),
    (converted(I64, "s", I16, "u"), [-2], [2**16 - 2]),
    (converted(I8, "s", I64, "s"), [-257], [255]),
    (converted(I1, "u", I32, "u"), [256], [1]),
    (converted(I16, "s", I1, "u"), [1], [1]),
    (converted(I1, "u", HALF, "f"), [2**-24], [1]),
    (cast("sitofp", I1, FLOAT), [1], [-1]),
    (cast("uitofp", I32, FLOAT), [2**24 + 3], [2**24 + 4]),
    (cast("fptosi", FLOAT, I8), [-3.9], [253]),
    (cast("fptoui", HALF, I64), [65504], [65504]),
    (cast("fptrunc", FLOAT, HALF), [1 + 3 * 2**-11], [1 + 2**-9]),
    (cast("fpext", HALF, FLOAT), [-3 * 2**-24], [-3 * 2**-24]),
    (("%r0 = fneg half %a", [HALF], [HALF]), [2**-24], [-(2**-24)]),
    (
        ("%k = fpext half 0xH8001 to float; %r0 = fmul float %a, %k", [FLOAT], [FLOAT]),
        [2],
        [-(2**-23)],
    ),
    (
        ("%k = fmul float 0x3810000000000000, 0.5; %r0 = fmul float %a, %k", [FLOAT], [FLOAT]),
        [2**100],
        [0],
    ),
    (("%r0 = call i32 @air.convert.s.i32.f.f32(float 0x7FF8000000000000)", [I32], [I32]), [1], [0]),
    (("%r0 = fdiv float %a, 4.0", [FLOAT], [FLOAT]), [3], [0.75]),
    (("%r0 = call i32 @air.clz.i32(i32 %a)", [I32], [I32]), [0], [32]),
    (("%r0 = call i16 @air.ctz.i16(i16 %a)", [I16], [I16]), [0], [16]),
    (("%r0 = call i32 @air.bswap.i32(i32 %a)", [I32], [I32]), [0x01020304], [0x04030201]),
    (
        ("%r0 = call float @___metal_fract_float(float %a, i32 0)", [FLOAT], [FLOAT]),
        [-0.25],
        [0.75],
    ),
    (reduction("air.any", I1), [0, 1], [1]),
    (reduction("air.any", I1), [0, 0], [0]),
    (reduction("air.all", I1), [0, 1], [0]),
    (reduction("air.all", I1), [1, 1], [1]),
    (reduction("llvm.vector.reduce.add", I8), [200, 100], [44]),
    (reduction("llvm.vector.reduce.mul", I16), [300, 300], [90000 % 2**16]),
    (reduction("llvm.vector.reduce.and", I32), [6, 3], [2]),
    (reduction("llvm.vector.reduce.or", I64), [6, 3], [7]),
    (reduction("llvm.vector.reduce.xor", I1), [1, 1], [0]),
    (reduction("llvm.vector.reduce.umin", I8), [-1, 3], [3]),
    (reduction("llvm.vector.reduce.umax", I8), [-1, 3], [255]),
    (reduction("llvm.vector.reduce.smin", I8), [-1, 3], [255]),
    (reduction("llvm.vector.reduce.smax", I8), [-1, 3], [3]),
    (reduction("llvm.vector.reduce.fadd", FLOAT, "float 1.0e8, "), [-1e8, 1], [1]),
    (reduction("llvm.vector.reduce.fmul", FLOAT, "float 2.0, "), [3, 5], [30]),
    (reduction("llvm.vector.reduce.fmin", HALF), [NAN, 2], [2]),
    (reduction("llvm.vector.reduce.fmax", FLOAT), [-1, 2], [2]),
    (
        (
            "%i = add i32 %a, %a; %f = bitcast i32 %i to float; "
            "%r0 = call float @air.saturate.f32(float %f)",
            [I32],
            [FLOAT],
        ),
        [0x20000000],
        [1],
    ),
    (("%m = mul i32 %a, 2654435761; %r0 = icmp ult i32 %m, 3000000000", [I32], [I1]), [3], [0]),
    (
        (
            "%s = add i16 %a, 5; %r0 = sext i16 %s to i32; %r1 = zext i16 %s to i32",
            [I16],
            [I32] * 2,
        ),
        [-7],
        [2**32 - 2, 2**16 - 2],
    ),
    (
        (
            "%s = and i16 %a, 255; %r0 = trunc i16 %s to i8; %r1 = zext i16 %s to i32",
            [I16],
            [I8, I32],
        ),
        [200],
        [200, 200],
    ),
    (("%s = and i32 %a, 7; %r0 = call i32 @llvm.smax.i32(i32 %s, i32 9)", [I32], [I32]), [1], [9]),
    (
        (
            "%z = sub i32 %a, %a; %y = or i32 %z, 2097151; %r0 = urem i32 4294965248, %y",
            [I32],
            [I32],
        ),
        [1],
        [0],
    ),
    (("%r0 = fdiv fast half %a, %b", [HALF] * 2, [HALF]), [30000, 20000], [1.5]),
    (("%r0 = fdiv fast half %a, 0xH7800", [HALF], [HALF]), [49152], [1.5]),
    (("%r0 = fdiv fast half 1.0, %a", [HALF], [HALF]), [4], [0.25]),
    (("%r0 = fcmp fast ogt float %a, 0xFFF0000000000000", [FLOAT], [I1]), [-INF], [0]),
    (("%r0 = fcmp fast oeq half %a, 0xHFC00", [HALF], [I1]), [-INF], [1]),
    (
        (
            "%m = call fast float @air.fast_fmax.f32(float %a, float 0xFFF0000000000000); "
            "%s = fmul fast float %m, 3.0; %r0 = fcmp fast ogt float %s, 0xFFF0000000000000",
            [FLOAT],
            [I1],
        ),
        [-INF],
        [0],
    ),
    (
        (
            "%p = alloca float; store float %a, ptr %p; %x = load float, ptr %p; "
            "%r0 = fcmp fast ogt float %x, 0xFFF0000000000000; "
            "%r1 = fadd fast float %x, 0xFFF0000000000000",
            [FLOAT],
            [I1, FLOAT],
        ),
        [-INF],
        [0, -INF],
    ),
    (sincos("sincos"), [-0.0], [-0.0, 1]),
    (sincos("fast_sincos"), [0], [0, 1]),
    (unary("llvm.nearbyint"), [2.5], [2]),
    (unary("llvm.roundeven"), [-0.5], [-0.0]),
]


@pytest.mark.parametrize(("shape", "operands", "results"), EXAMPLES)
def test_example(compiled, shape, operands, results):
    assert same(evaluate(compiled(snippet(*shape)), *operands), results)


IN_LLVM_TOO = "fabs floor ceil trunc rint round exp exp2 log log2 log10 pow sin cos fma copysign"


@pytest.mark.parametrize(
    ("label", "name"),
    [
        *((f"{name}_float", f"llvm.{name}") for name in IN_LLVM_TOO.split()),
        ("fmin_float", "llvm.minnum"),
        ("fmax_half", "llvm.maxnum"),
        ("fmin_half", "air.min"),
        ("fmax_float", "air.max"),
        ("fma_half", "air.fast_fma"),
    ],
)
def test_another_name_for_a_function(compiled, label, name):
    check = CHECKS[label]
    alias = replace(check, code=check.code.replace(f"air.{check.name}", name))
    assert compiled(alias).measure(512).worst <= check.bound.limit


@pytest.mark.parametrize(
    "code",
    [
        "%x = call float @air.convert.f.f32.s.i16(i32 %a)",
        "%x = call float @air.convert.s.f32.s.i32(i32 %a)",
        "%x = call i32 @air.convert.f.f32.s.i32(i32 %a)",
        "%x = call <2 x float> @air.convert.f.v2f32.s.i32(i32 %a)",
        "%x = call float @air.convert.f.f32(i32 %a)",
        "%x = call <3 x float> @air.unpack.unorm4x8.v3f32(i32 %a)",
        "%x = call <4 x float> @air.unpack.unorm4x16.v4f32(i32 %a)",
        "%x = call i32 @air.sin.i32(i32 %a)",
        "%x = call i32 @air.clamp.s.i32(i32 %a, i32 %a)",
        "%x = call i16 @air.mul24.s.i16(i16 1, i16 2)",
    ],
)
def test_a_known_name_with_other_types_is_refused(airlift, tmp_path, code):
    (tmp_path / "k.ll").write_text(module(snippet(code, [I32], [])))
    assert "[signature]" in airlift(tmp_path / "k.ll", "-o", tmp_path / "out", expect=4).stderr
