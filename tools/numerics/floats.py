"""Float instructions and Metal's functions, with the bounds of its specification."""

import ctypes
import ctypes.util
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from .formats import BFLOAT, FLOAT, FLOATS, HALF, I1, I32, Array, Float, one_of
from .harness import Bound, Check, call

Function = Callable[..., Any]
Inputs = Callable[[Float, Generator, int], Sequence[Array]]

ROUNDED = Bound("correctly rounded")


@dataclass(frozen=True)
class Tolerance:
    """A bound that depends on the operands: the absolute error, from the true value and them."""

    text: str
    allowed: Function


Promise = float | Tolerance


def bound_of(promise: Promise) -> Bound:
    if isinstance(promise, Tolerance):
        return Bound(promise.text, 100, "%")
    return Bound(f"{promise:g} ulp", promise) if promise else ROUNDED


def distance(type_: Float, got: Array, true: Array, keeps_denormals: bool = False) -> Array:
    """NaN must be NaN and an exact zero have its sign; only a denormal half must not flush."""
    reach = type_.overflow
    gap = np.abs(np.clip(got, -reach, reach) - np.clip(true, -reach, reach))
    if not keeps_denormals and type_ is not HALF:
        gap = np.where(got == 0, np.maximum(gap - type_.least_normal, 0), gap)
    wrong_zero = (true == 0) & (got == 0) & (np.signbit(got) != np.signbit(true))
    gap = np.where(wrong_zero | (np.isinf(true) & np.isfinite(got)), np.inf, gap)
    return np.where(np.isnan(got) & np.isnan(true), 0, gap)


def judge(type_: Float, function: Function, promise: Promise, fast: bool) -> Function:
    """Fast math leaves NaN, infinity and the sign of zero open."""

    def error_for(x: list[Array], got: Array) -> Array:
        true = function(*x)
        if fast:
            got, true = got + 0.0, true + 0.0
        gap = distance(type_, got, true)
        if isinstance(promise, Tolerance):
            allowed = promise.allowed(true, *x)
            error = np.where((gap == 0) | (allowed == np.inf), 0, 100 * gap / allowed)
        elif promise:
            error = gap / type_.ulp(true)
        else:
            rounded = distance(type_, got, type_.round(true))
            error = np.where((got == 0) & (true != 0) & (gap == 0), 0, rounded / type_.ulp(true))
        defined = np.all(np.isfinite([type_.round(true), *x]), axis=0)
        return np.where(defined, error, 0) if fast else error

    def errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        """Denormal operands may or may not be flushed."""
        x, got = [type_.decode(bits) for bits in operands], type_.decode(results[0])
        error = error_for([type_.flush(values) for values in x], got)
        return np.fmin(error, error_for(x, got)) if error.any() else error

    return errors


def spread(*reaches: float) -> Inputs:
    """Samples for each operand. A long run tries every value of a single 16-bit one."""

    def inputs(type_: Float, random: Generator, count: int) -> list[Array]:
        if len(reaches) == 1 and count >= 1 << type_.bits:
            return [np.arange(count, dtype=np.uint64) & np.uint64(0xFFFF)]
        return [type_.sample(random, count, reach) for reach in reaches]

    return inputs


def within(limit: float, *reaches: float) -> Inputs:
    """Only operands from 1/limit to limit in size."""

    def inputs(type_: Float, random: Generator, count: int) -> list[Array]:
        values = [type_.decode(x) for x in spread(*reaches)(type_, random, count)]
        return [
            type_.encode(np.copysign(np.clip(np.abs(x), 1 / limit, float(limit)), x))
            for x in values
        ]

    return inputs


def mixed(first: Inputs, second: Inputs) -> Inputs:
    def inputs(type_: Float, random: Generator, count: int) -> list[Array]:
        choice = (random.random(count) < 0.5) & (count < 1 << type_.bits)
        pairs = zip(first(type_, random, count), second(type_, random, count), strict=True)
        return [np.where(choice, other, one) for one, other in pairs]

    return inputs


def near_right_angles(type_: Float, random: Generator, count: int) -> list[Array]:
    return [type_.encode(np.rint(2 ** random.uniform(0, 20, count)) * np.pi / 2)]


def one_turn(type_: Float, random: Generator, count: int) -> list[Array]:
    return [type_.encode(random.uniform(-np.pi, np.pi, count))]


def finite_powers(type_: Float, random: Generator, count: int) -> list[Array]:
    base = np.abs(type_.decode(type_.sample(random, count)))
    power = random.uniform(-type_.bias - 2, type_.bias + 2, count) / np.log2(base)
    return [type_.encode(base), type_.encode(power)]


def whole_powers(type_: Float, random: Generator, count: int) -> list[Array]:
    base = random.integers(-40, 40, count) / 8
    return [type_.encode(base), type_.encode(random.integers(-9, 10, count))]


def quotients_near_ties(type_: Float, random: Generator, count: int) -> list[Array]:
    """divisor * tie = dividend * 2^(bits + 1) + small, solved for the tie."""
    bits = type_.fraction + 1
    divisor = random.integers(1 << bits - 1, 1 << bits, count, np.uint64) | np.uint64(1)
    inverse = divisor
    for _ in range(4):
        inverse = inverse * (np.uint64(2) - divisor * inverse)
    small = random.choice([-3, -1, 1, 3], count).astype(np.uint64)
    tie = (small * inverse) & np.uint64((2 << bits) - 1)
    return [type_.encode(np.rint(divisor * tie.astype(float) / (2 << bits))), type_.encode(divisor)]


def radicands(type_: Float, random: Generator, count: int) -> list[Array]:
    return [type_.encode(random.uniform(1, 4, count))]


def fma_stress(type_: Float, random: Generator, count: int) -> list[Array]:
    """Short factors make ties; addends cancel the product, tip it, or dwarf it."""

    def factor() -> Array:
        scale = random.choice([3, type_.bias * 0.6, type_.bias], count)
        value = random.uniform(-2, 2, count) * 2 ** np.rint(scale * random.uniform(-1, 1, count))
        cut = random.integers(0, type_.fraction + 1, count, np.uint64)
        short = type_.nudge(random, type_.encode(value) >> cut << cut, 1)
        kinds = [type_.encode(value), short, short, type_.sample(random, count)]
        return one_of(random, kinds)

    a, b = factor(), factor()
    product = type_.decode(a) * type_.decode(b)
    rounded = type_.round(product)
    sign = random.choice([-1, 1], count)
    shift = 2.0 ** random.integers(-3, type_.fraction + 4, count)
    to_tie = rounded - product + sign * type_.ulp(product) / 2
    kinds = [
        factor(),
        type_.sample(random, count),
        type_.nudge(random, type_.encode(-product), 2),
        type_.nudge(random, type_.encode(to_tie), 1),
        type_.nudge(random, type_.encode(sign * rounded * shift), 1),
        type_.nudge(
            random, type_.encode(sign * type_.ulp(product) * shift * 2.0**type_.fraction), 2
        ),
        type_.encode(sign * product * 2.0 ** random.integers(-90, 90, count)),
    ]
    return [a, b, one_of(random, kinds)]


def host_fmaf(a: Array, b: Array, c: Array) -> Array:
    fmaf = ctypes.CDLL(ctypes.util.find_library("m")).fmaf
    fmaf.restype, fmaf.argtypes = ctypes.c_float, [ctypes.c_float] * 3
    return np.array(list(map(fmaf, a.tolist(), b.tolist(), c.tolist())))


def fma_to_odd(a: Array, b: Array, c: Array) -> Array:
    """In doubles, where the product is exact, and an odd last bit stands for the rest."""
    product = a * b
    total = product + c
    part: Array = total - product
    lost = (product - (total - part)) + (c - part)
    moves = (np.abs(lost) > 0) & (total.view(np.int64) & 1 == 0)
    return np.where(moves, np.nextafter(total, lost * np.inf), total)


def sinpi(x: Array) -> Array:
    turns = np.fmod(np.abs(x), 2)
    whole = np.rint(turns)
    return np.asarray(
        (np.sin(np.pi * (turns - whole)) * (1 - 2 * (whole % 2)) + 0.0) * np.copysign(1, x)
    )


def cospi(x: Array) -> Array:
    turns = np.fmod(np.abs(x), 2)
    return np.asarray(np.sin(np.pi * (np.abs(turns - 1) - 0.5)))


def powr(x: Array, y: Array) -> Array:
    return np.where(np.isnan(y * np.log(x)), np.nan, np.power(np.abs(x), y))


def exp_error(true: Array, x: Array) -> Array:
    return np.asarray((3 + np.floor(np.abs(2 * x))) * FLOAT.ulp(true))


def log_error(true: Array, x: Array, near_one: float = 2**-21, ulps: float = 3) -> Array:
    return np.where((x >= 0.5) & (x <= 2), near_one, ulps * FLOAT.ulp(true))


def log2_error(x: Array) -> Array:
    return log_error(np.log2(x), x, 2**-22, 2)


def pow_error(true: Array, x: Array, y: Array) -> Array:
    x, true = np.abs(x), np.abs(true)
    power = y * np.log2(x)
    off = np.abs(y) * log2_error(x) + FLOAT.ulp(power)
    reach = np.maximum(true, FLOAT.least_normal) * (np.exp2(off) - 1)
    error = reach + exp_error(true + reach, power)
    return np.where((x > 0) & (y != 0), error, 0)


def tan_error(true: Array, cos: Array) -> Array:
    return np.asarray(2**-13 * (1 + np.abs(true)) / np.maximum(np.abs(cos) - 2**-13, 0))


EXP = Tolerance("3 + floor(abs(2x)) ulp", exp_error)
EXP10 = Tolerance("as exp2(x log2(10))", lambda true, x: exp_error(true, x * np.log2(10)))
LOG = Tolerance("2^-21 on [0.5, 2], else 3 ulp", log_error)
LOG2 = Tolerance("2^-22 on [0.5, 2], else 2 ulp", lambda true, x: log2_error(x))
LOG10 = Tolerance(
    "as log2(x) log10(2)", lambda true, x: log2_error(x) * 0.302 + 1.5 * FLOAT.ulp(true)
)
POW = Tolerance("as exp2(y log2(x))", pow_error)
SINE = Tolerance("2^-13 on [-pi, pi]", lambda true, x: 2**-13)
TAN = Tolerance("as sin(x) / cos(x)", lambda true, x: tan_error(true, np.cos(x)))
TANPI = Tolerance("as sinpi(x) / cospi(x)", lambda true, x: tan_error(true, cospi(x)))
BY_EXP = Tolerance("as through exp", lambda true, x: exp_error(np.cosh(x), x))
TANH = Tolerance("as through exp", lambda true, x: 3 * 2**-23)
BY_LOG = Tolerance("as through log", lambda true, x: 2**-21 + 4 * FLOAT.ulp(true))
FMOD = Tolerance(
    "none; here x - y trunc(x / y)",
    lambda true, x, y: np.where(
        np.minimum(np.abs(true), np.abs(y) - np.abs(true)) > np.abs(x) * 2**-21,
        2 * FLOAT.ulp(x),
        np.inf,
    ),
)


@dataclass(frozen=True)
class Row:
    """The promises for air.NAME and air.fast_NAME on floats, and air.NAME on halves."""

    name: str
    function: Function
    inputs: Inputs
    precise: Promise = 0
    fast: Promise = 0
    half: Promise = 0
    fast_inputs: Inputs | None = None


def lesser(x: Array, y: Array) -> Array:
    return np.where((x == 0) & (y == 0), np.where(np.signbit(x), x, y), np.fmin(x, y))


def greater(x: Array, y: Array) -> Array:
    return -lesser(-x, -y)


ONE, TWO, THREE = spread(8), spread(8, 8), spread(8, 8, 8)
ANGLES = mixed(spread(100), near_right_angles)
POWERS = mixed(TWO, finite_powers)
ROOTS = mixed(ONE, radicands)

FUNCTIONS = [
    Row("fabs", np.abs, ONE),
    Row("floor", np.floor, ONE),
    Row("ceil", np.ceil, ONE),
    Row("trunc", np.trunc, ONE),
    Row("rint", np.rint, ONE),
    Row("round", lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x), ONE),
    Row("sign", lambda x: np.where(x == 0, x, np.nan_to_num(np.sign(x))), ONE),
    Row("saturate", lambda x: lesser(greater(x, 0 * np.ones_like(x)), np.ones_like(x)), ONE),
    Row("fmin", lesser, TWO),
    Row("fmax", greater, TWO),
    Row("fmin3", lambda x, y, z: lesser(lesser(x, y), z), THREE),
    Row("fmax3", lambda x, y, z: greater(greater(x, y), z), THREE),
    Row("fmedian3", lambda x, y, z: greater(lesser(x, y), lesser(greater(x, y), z)), THREE),
    Row("clamp", lambda x, low, high: lesser(greater(x, low), high), THREE),
    Row("fdim", lambda x, y: np.where(x <= y, 0, x - y), TWO),
    Row("fmod", np.fmod, spread(1000, 8), 0, FMOD, 0, within(2**20, 1000, 8)),
    Row("sqrt", np.sqrt, ROOTS, 0, 2),
    Row("rsqrt", lambda x: 1 / np.sqrt(x.astype(np.longdouble)), ROOTS, 0, 2),
    Row("exp", np.exp, spread(90), 4, EXP, 1),
    Row("exp2", np.exp2, spread(130), 4, EXP, 1),
    Row("exp10", lambda x: 10**x, spread(40), 4, EXP10, 1),
    Row("log", np.log, ONE, 4, LOG, 1),
    Row("log2", np.log2, ONE, 4, LOG2, 1),
    Row("log10", np.log10, ONE, 4, LOG10, 1),
    Row("pow", np.power, POWERS, 16, POW, 16, mixed(finite_powers, whole_powers)),
    Row("powr", powr, POWERS, 16, POW, 16, finite_powers),
    Row("sin", np.sin, ANGLES, 4, SINE, 1, one_turn),
    Row("cos", np.cos, ANGLES, 4, SINE, 1, one_turn),
    Row("tan", np.tan, ANGLES, 6, TAN, 1, one_turn),
    Row("sinpi", sinpi, ONE, 4, SINE, 1),
    Row("cospi", cospi, ONE, 4, SINE, 1),
    Row("tanpi", lambda x: sinpi(x) / cospi(x), ONE, 6, TANPI, 1),
    Row("asin", np.arcsin, spread(1), 4, 5, 1),
    Row("acos", np.arccos, spread(1), 4, 5, 1),
    Row("atan", np.arctan, ONE, 5, 5, 1),
    Row("atan2", np.arctan2, TWO, 6, 5, 1, within(2**60, 8, 8)),
    Row("sinh", np.sinh, spread(90), 4, BY_EXP, 1),
    Row("cosh", np.cosh, spread(90), 4, BY_EXP, 1),
    Row("tanh", np.tanh, ONE, 5, TANH, 1),
    Row("asinh", np.arcsinh, ONE, 4, BY_LOG, 1),
    Row("acosh", np.arccosh, ONE, 4, BY_LOG, 1),
    Row("atanh", np.arctanh, spread(1), 5, BY_LOG, 1),
]


def float_check(
    name: str,
    type_: Float,
    code: str,
    function: Function,
    inputs: Inputs,
    promise: Promise = 0,
    fast: bool = False,
) -> Check:
    operands = [type_] * (1 + ("%b" in code) + ("%c" in code))
    form = f"fast {type_.name}" if fast else type_.name
    errors = judge(type_, function, promise, fast)
    return Check(
        name, form, code, operands, [type_], partial(inputs, type_), errors, bound_of(promise)
    )


def function_check(row: Row, type_: Float, promise: Promise, fast: bool = False) -> Check:
    inputs = row.fast_inputs if fast and row.fast_inputs else row.inputs
    with np.errstate(all="ignore"):
        operands = [type_] * len(inputs(type_, np.random.default_rng(0), 1))
    callee = f"air.{'fast_' * fast}{row.name}.{type_.suffix}"
    code = call(callee, type_, operands, "fast" * fast)
    return float_check(row.name, type_, code, row.function, inputs, promise, fast)


def function_checks() -> Iterator[Check]:
    for row in FUNCTIONS:
        yield function_check(row, FLOAT, row.precise)
        yield function_check(row, FLOAT, row.fast, fast=True)
        yield function_check(row, HALF, row.half)
    for type_, fast in (FLOAT, False), (FLOAT, True), (HALF, False):
        most = 1 - type_.ulp(np.array(0.5))
        fract = Row("fract", lambda x, most=most: np.minimum(x - np.floor(x), most), ONE)
        yield function_check(fract, type_, 0, fast)


def instruction_checks(type_: Float) -> Iterator[Check]:
    def binary(opcode: str, flags: str = "") -> str:
        return f"%r0 = {opcode} {flags} {type_.name} %a, %b"

    yield float_check("fneg", type_, f"%r0 = fneg {type_.name} %a", np.negative, ONE)
    yield float_check("fadd", type_, binary("fadd"), np.add, TWO)
    yield float_check("fsub", type_, binary("fsub"), np.subtract, TWO)
    yield float_check("fmul", type_, binary("fmul"), np.multiply, TWO)
    yield float_check("fdiv", type_, binary("fdiv"), np.divide, mixed(TWO, quotients_near_ties))
    divisors = TWO if type_ is HALF else within(1 / type_.least_normal, 8, 8)
    yield float_check("fdiv", type_, binary("fdiv", "fast"), np.divide, divisors, 2.5, fast=True)
    yield float_check("frem", type_, binary("frem"), np.fmod, spread(1000, 8))
    code = call(f"air.fma.{type_.suffix}", type_, [type_] * 3)
    fma = float_check("fma", type_, code, host_fmaf if type_ is FLOAT else fma_to_odd, fma_stress)
    yield replace(fma, effort=10 if type_ is FLOAT else 2)


def exact_check(name: str, type_: Float, code: str, function: Function, inputs: Inputs) -> Check:
    """For results whose every bit is defined, denormals included, NaN's aside."""

    def errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        true = function(*map(type_.decode, operands))
        return np.asarray(distance(type_, type_.decode(results[0]), true, True) / type_.ulp(true))

    return replace(
        float_check(name, type_, code, function, inputs), errors=errors, bound=Bound("exact")
    )


def ldexp_check(type_: Float) -> Check:
    def inputs(random: Generator, count: int) -> list[Array]:
        small = I32.encode(random.integers(-2 * type_.bias - 4, 2 * type_.bias + 4, count))
        exponent = np.where(random.random(count) < 0.8, small, I32.sample(random, count))
        return [type_.sample(random, count), exponent]

    def errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        exponent = np.clip(operands[1].astype(np.int32), -500, 500)
        return np.asarray(
            judge(type_, lambda x: np.ldexp(x, exponent), 0, False)(operands[:1], results)
        )

    code = call(f"air.ldexp.{type_.suffix}", type_, [type_, I32])
    return Check("ldexp", type_.name, code, [type_, I32], [type_], inputs, errors, ROUNDED)


def exponent_checks(type_: Float) -> Iterator[Check]:
    def parts(bits: Array) -> tuple[Array, Array, Array]:
        x = FLOAT.flush(type_.decode(bits))
        return x, *np.frexp(x)

    def frexp_errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        _, fraction, exponent = parts(operands[0])
        gap = distance(type_, FLOAT.flush(type_.decode(results[0])), fraction)
        return np.asarray(gap + (results[1].astype(np.int32) != exponent))

    def ilogb_errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        x, _, exponent = parts(operands[0])
        true = np.select([np.isinf(x), np.abs(x) > 0], [2**31 - 1, exponent - 1], -(2**31))
        return np.asarray(results[0].astype(np.int32) != true)

    t, inputs = type_.name, partial(ONE, type_)
    frexp = f"""%p = alloca i32
        %r0 = call {t} @___metal_frexp_{t}_pthreadint32({t} %a, ptr %p)
        %r1 = load i32, ptr %p"""
    yield Check("frexp", t, frexp, [type_], [type_, I32], inputs, frexp_errors)
    ilogb = f"%r0 = call i32 @___metal_ilogb_{t}({t} %a, i32 0)"
    yield Check("ilogb", t, ilogb, [type_], [I32], inputs, ilogb_errors)


PREDICATES = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()


def comparison_check(type_: Float, flags: str = "") -> Check:
    """Predicate n holds if bit 0, 1, 2 or 3 of n is set for equal, greater, less or unordered."""

    def errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        x, y = (type_.flush(type_.decode(bits)) for bits in operands)
        outcome = np.select([x == y, x > y, x < y], [0, 1, 2], 3)
        wrong = np.any([got != (n >> outcome) & 1 for n, got in enumerate(results)], axis=0)
        return np.asarray(wrong & (np.isfinite(x + y) | (not flags)))

    code = "\n".join(
        f"%r{n} = fcmp {flags} {p} {type_.name} %a, %b" for n, p in enumerate(PREDICATES)
    )
    form = f"{flags} {type_.name}".strip()
    return Check(
        "fcmp, all 16", form, code, [type_] * 2, [I1] * 16, partial(TWO, type_), errors, effort=0.1
    )


def composite_checks(type_: Float) -> Iterator[Check]:
    """Metal gives these as formulas, whose every step may round."""

    def step(x: Array) -> Array:
        return type_.flush(type_.round(x))

    def three(name: str) -> str:
        return call(f"{name}.{type_.suffix}", type_, [type_] * 3)

    t, pair, inputs = type_.name, f"<2 x {type_.name}>", within(2 ** (type_.bias // 5), 8, 8, 8)
    dot = f"""%p = insertelement {pair} poison, {t} %a, i32 0
        %u = insertelement {pair} %p, {t} %b, i32 1
        %v = insertelement {pair} %p, {t} %c, i32 1
        %r0 = call {t} @air.dot.v2{type_.suffix}({pair} %u, {pair} %v)"""
    formulas: list[tuple[str, str, Function]] = [
        ("fmuladd", three("llvm.fmuladd"), lambda a, b, c: step(a * b) + c),
        ("mix", three("air.mix"), lambda x, y, a: x + step(step(y - x) * a)),
        ("dot, 2 lanes", dot, lambda a, b, c: step(a * a) + step(b * c)),
    ]
    for name, code, function in formulas:
        if name != "mix" or type_ is not BFLOAT:
            yield replace(
                float_check(name, type_, code, function, inputs), bound=Bound("each step rounded")
            )


def checks() -> Iterator[Check]:
    for type_ in FLOATS:
        yield from instruction_checks(type_)
        yield comparison_check(type_)
        yield from composite_checks(type_)
    yield comparison_check(FLOAT, "fast")
    yield from function_checks()
    for row in FUNCTIONS:
        if row.name in ("fabs", "fmax", "sqrt", "rsqrt", "exp"):
            yield function_check(row, BFLOAT, row.half)
    for type_ in FLOAT, HALF:
        yield ldexp_check(type_)
        yield from exponent_checks(type_)
        host = {FLOAT: np.float32, HALF: np.float16}[type_]
        two = [type_] * 2
        yield exact_check(
            "copysign", type_, call(f"air.copysign.{type_.suffix}", type_, two), np.copysign, TWO
        )
        yield exact_check(
            "nextafter",
            type_,
            call(f"air.nextafter.{type_.suffix}", type_, two),
            lambda x, y, host=host: np.where(x == y, y, np.nextafter(host(x), host(y))),
            TWO if type_ is HALF else within(2**126, 8, 8),
        )
        for name, pick in ("minimum", lesser), ("maximum", greater):
            code = call(f"llvm.{name}.{type_.suffix}", type_, two)
            yield float_check(
                name,
                type_,
                code,
                lambda x, y, pick=pick: np.where(np.isnan(x) | np.isnan(y), np.nan, pick(x, y)),
                TWO,
            )
