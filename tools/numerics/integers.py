"""Integer division and Metal's and LLVM's integer functions, against Python's integers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from .formats import I1, I32, Array, Integer
from .harness import Check, call

METAL_WIDTHS = (8, 16, 32, 64)
ODD_WIDTHS = (1, 5, 24, 40)


@dataclass(frozen=True)
class Width:
    bits: int
    signed: bool

    def saturate(self, x: int) -> int:
        least = -(1 << self.bits - 1) if self.signed else 0
        return min(max(x, least), least + (1 << self.bits) - 1)

    def digits(self, x: int) -> str:
        return format(x % (1 << self.bits), f"0{self.bits}b")

    def field(self, x: int, offset: int, count: int) -> int:
        value = x >> offset & (1 << count) - 1
        return value - (value >> count - 1 << count) if self.signed and count else value


# From the width and the operands to the result, or None where that is left open.
Reference = Callable[..., Any]


def quotient(w: Width, x: int, y: int) -> int | None:
    exact = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1) if y else None
    return exact if exact is None or w.saturate(exact) == exact else None


def remainder(w: Width, x: int, y: int) -> int | None:
    whole = quotient(w, x, y)
    return None if whole is None else x - whole * y


def product_24(w: Width, x: int, y: int, z: int = 0) -> int | None:
    fits = Width(24, w.signed).saturate
    return x * y + z if (fits(x), fits(y)) == (x, y) else None


def funnel(w: Width, high: int, low: int, right: int) -> int:
    return (high << w.bits | low) >> right


# Functions with a signed and an unsigned form: the name, with {} for s or u.
SIGNED_OR_NOT: list[tuple[str, int, Reference]] = [
    ("{}div", 2, quotient),
    ("{}rem", 2, remainder),
    ("air.abs.{}", 1, lambda w, x: abs(x)),
    ("air.abs_diff.{}", 2, lambda w, x, y: abs(x - y)),
    ("air.min.{}", 2, lambda w, *x: min(x)),
    ("air.max.{}", 2, lambda w, *x: max(x)),
    ("air.min3.{}", 3, lambda w, *x: min(x)),
    ("air.max3.{}", 3, lambda w, *x: max(x)),
    ("air.median3.{}", 3, lambda w, *x: sorted(x)[1]),
    ("air.clamp.{}", 3, lambda w, x, low, high: min(max(x, low), high)),
    ("air.hadd.{}", 2, lambda w, x, y: (x + y) >> 1),
    ("air.rhadd.{}", 2, lambda w, x, y: (x + y + 1) >> 1),
    ("air.add_sat.{}", 2, lambda w, x, y: w.saturate(x + y)),
    ("air.sub_sat.{}", 2, lambda w, x, y: w.saturate(x - y)),
    ("air.mul_hi.{}", 2, lambda w, x, y: x * y >> w.bits),
    ("air.mad_hi.{}", 3, lambda w, x, y, z: (x * y >> w.bits) + z),
    ("air.mad_sat.{}", 3, lambda w, x, y, z: w.saturate(x * y + z)),
    ("llvm.{}min", 2, lambda w, *x: min(x)),
    ("llvm.{}max", 2, lambda w, *x: max(x)),
    ("llvm.{}add.sat", 2, lambda w, x, y: w.saturate(x + y)),
    ("llvm.{}sub.sat", 2, lambda w, x, y: w.saturate(x - y)),
]

# Functions of the bits: the names that AIR and LLVM have for each.
OF_BITS: list[tuple[str, int, Reference]] = [
    ("air.popcount llvm.ctpop", 1, lambda w, x: w.digits(x).count("1")),
    ("air.clz llvm.ctlz", 1, lambda w, x: (w.digits(x) + "1").index("1")),
    ("air.ctz llvm.cttz", 1, lambda w, x: (w.digits(x)[::-1] + "1").index("1")),
    ("air.reverse_bits llvm.bitreverse", 1, lambda w, x: int(w.digits(x)[::-1], 2)),
    ("air.rotate", 2, lambda w, x, n: funnel(w, x, x, w.bits - n % w.bits)),
    ("llvm.fshl", 3, lambda w, x, y, n: funnel(w, x, y, w.bits - n % w.bits)),
    ("llvm.fshr", 3, lambda w, x, y, n: funnel(w, x, y, n % w.bits)),
]
TAKES_A_FLAG = ("air.clz", "air.ctz", "llvm.ctlz", "llvm.cttz", "llvm.abs")


def integer_check(
    name: str,
    w: Width,
    code: str,
    operands: Sequence[Integer],
    *references: Reference,
    inputs: Callable[[Generator, int], Sequence[Array]] | None = None,
) -> Check:
    """A second reference is for a flag beside the result."""
    results = [Integer(w.bits), I1][: len(references)]

    def errors(given: Sequence[Array], got: Sequence[Array]) -> Array:
        rows = list(
            zip(
                *(t.numbers(x, w.signed) for t, x in zip(operands, given, strict=True)), strict=True
            )
        )
        wrong = np.full(len(rows), False)
        for type_, reference, column in zip(results, references, got, strict=True):
            wanted = [reference(w, *row) for row in rows]
            wrong |= [
                x is not None and x % (1 << type_.bits) != y
                for x, y in zip(wanted, column.tolist(), strict=True)
            ]
        return wrong

    def samples(random: Generator, count: int) -> list[Array]:
        return [t.sample(random, count) for t in operands]

    form = f"{'i' if w.signed else 'u'}{w.bits}"
    return Check(name, form, code, operands, results, inputs or samples, errors, effort=0.05)


def named_check(template: str, count: int, reference: Reference, w: Width) -> Check:
    type_, name = Integer(w.bits), template.format("us"[w.signed])
    code = call(f"{name}.{type_.name}", type_, [type_] * count)
    if name in TAKES_A_FLAG:
        code = code.replace(")", ", i1 false)")

    def near_multiples(random: Generator, cases: int) -> list[Array]:
        x, y = (type_.numbers(type_.sample(random, cases), w.signed) for _ in range(2))
        near = x - x % np.where(y == 0, 1, y) + random.integers(-1, 2, cases)
        return [type_.encode(np.where(random.random(cases) < 0.5, x, near)), type_.encode(y)]

    title = template.removeprefix("air.").removesuffix(".{}").format("[su]")
    title = title.replace("clamp", "clamp of integers")
    if "." not in name:
        code = f"%r0 = {name} {type_.name} %a, %b"
        return integer_check(title, w, code, [type_] * 2, reference, inputs=near_multiples)
    return integer_check(title, w, code, [type_] * count, reference)


def overflow_check(name: str, operation: Callable[[int, int], int], w: Width) -> Check:
    t = Integer(w.bits)
    pair = f"{{{t.name}, i1}}"
    function = f"llvm.{'us'[w.signed]}{name}.with.overflow.{t.name}"
    code = f"""%p = call {pair} @{function}({t.name} %a, {t.name} %b)
        %r0 = extractvalue {pair} %p, 0
        %r1 = extractvalue {pair} %p, 1"""
    return integer_check(
        f"llvm.[su]{name}.with.overflow",
        w,
        code,
        [t, t],
        lambda w, x, y: operation(x, y),
        lambda w, x, y: w.saturate(operation(x, y)) != operation(x, y),
    )


def field_checks(w: Width) -> Iterator[Check]:
    t = Integer(w.bits)

    def inputs(random: Generator, count: int) -> list[Array]:
        offset = random.integers(0, w.bits + 1, count)
        width = random.integers(0, w.bits + 1 - offset)
        return [
            t.sample(random, count),
            t.sample(random, count),
            I32.encode(offset),
            I32.encode(width),
        ]

    def insert(w: Width, base: int, field: int, offset: int, count: int) -> int:
        mask = (1 << count) - 1 << offset
        return base & ~mask | field << offset & mask

    suffix = f"{'us'[w.signed]}.{t.name}"
    code = call(f"air.insert_bits.{suffix}", t, [t, t, I32, I32])
    yield integer_check("insert_bits", w, code, [t, t, I32, I32], insert, inputs=inputs)
    code = call(f"air.extract_bits.{suffix}", t, [t, I32, I32])
    yield integer_check(
        "extract_bits",
        w,
        code,
        [t, I32, I32],
        Width.field,
        inputs=lambda random, count: inputs(random, count)[1:],
    )


def checks_at(bits: int) -> Iterator[Check]:
    """LLVM narrows its own operations to any width; Metal's have only its types."""
    for w in Width(bits, True), Width(bits, False):
        for name, count, reference in SIGNED_OR_NOT:
            if bits in METAL_WIDTHS or not name.startswith("air."):
                yield named_check(name, count, reference, w)
        yield overflow_check("add", int.__add__, w)
        yield overflow_check("sub", int.__sub__, w)
        yield overflow_check("mul", int.__mul__, w)
        if bits in METAL_WIDTHS:
            yield from field_checks(w)
        if bits == 32:
            yield named_check("air.mul24.{}", 2, product_24, w)
            yield named_check("air.mad24.{}", 3, product_24, w)

    yield named_check("llvm.abs", 1, lambda w, x: abs(x), Width(bits, True))
    for names, count, reference in OF_BITS:
        for name in names.split():
            if bits in METAL_WIDTHS or not name.startswith("air."):
                yield named_check(name, count, reference, Width(bits, False))
    if bits % 16 == 0:
        yield named_check(
            "llvm.bswap",
            1,
            lambda w, x: int.from_bytes(x.to_bytes(bits // 8, "big"), "little"),
            Width(bits, False),
        )


def checks() -> Iterator[Check]:
    for bits in METAL_WIDTHS + ODD_WIDTHS:
        yield from checks_at(bits)
