"""Conversions between floats and integers, and the packed formats."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations

import numpy as np
from numpy.random import Generator

from .floats import ROUNDED, distance, spread
from .formats import FLOAT, FLOATS, HALF, I1, I8, I16, I32, I64, Array, Float, Integer, Type
from .harness import Bound, Check, call


def convert(to: Type, to_class: str, source: Type, source_class: str) -> str:
    return call(f"air.convert.{to_class}.{to.suffix}.{source_class}.{source.suffix}", to, [source])


def integer_name(type_: Integer, sign: str) -> str:
    return f"{'i' if sign == 's' else 'u'}{type_.bits}"


def boundaries(to: Float, random: Generator, count: int) -> Sequence[Array]:
    """The floats at and beside every value and tie of a 16-bit format, or a sample of them."""
    values = to.decode(np.arange(1 << 16, dtype=np.uint64))
    points = FLOAT.encode(
        np.concatenate([values, values + np.copysign(to.ulp(values), values) / 2])
    )
    every = np.concatenate([points - np.uint64(1), points, points + np.uint64(1)]) & np.uint64(
        2**32 - 1
    )
    if count < 1 << 16:
        return [random.choice(every, count)]
    return [np.concatenate([every, FLOAT.sample(random, count)])]


def between_floats(source: Float, to: Float) -> Check:
    """Only halves keep their denormals."""

    def errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        true = to.round(source.decode(operands[0]))
        return np.asarray(
            distance(to, to.decode(results[0]), true, HALF in (source, to)) / to.ulp(true)
        )

    inputs = partial(boundaries, to) if source is FLOAT else partial(spread(8), source)
    code = convert(to, "f", source, "f")
    return Check(f"to {to.name}", source.name, code, [source], [to], inputs, errors, ROUNDED)


def from_integer(source: Integer, sign: str, to: Float) -> Check:
    def inputs(random: Generator, count: int) -> list[Array]:
        tie = random.integers(1 << to.fraction, 2 << to.fraction, count).astype(object) * 2 + 1
        tie <<= random.integers(0, max(source.bits - to.fraction - 1, 1), count).astype(object)
        near_tie = source.encode(
            (tie + random.integers(-1, 2, count)) * random.choice([1, -1], count)
        )
        return [np.where(random.random(count) < 0.5, near_tie, source.sample(random, count))]

    def errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        numbers = source.numbers(operands[0], sign == "s")
        size = np.abs(numbers)
        sticky = np.where(size < 2**53, size, (size | (size & 0xFFF) + 0xFFF) & ~0xFFF)
        true = to.round(np.where(numbers < 0, -sticky, sticky).astype(float))
        return np.asarray(distance(to, to.decode(results[0]), true) / to.ulp(true))

    code, form = convert(to, "f", source, sign), integer_name(source, sign)
    return Check(f"to {to.name}", form, code, [source], [to], inputs, errors, ROUNDED, 0.1)


def to_integer(source: Float, to: Integer, sign: str) -> Check:
    """What is out of range saturates, as on Apple's GPUs."""

    def errors(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        x = source.decode(operands[0])
        low = -(1 << to.bits - 1) if sign == "s" else 0
        whole = np.frompyfunc(int, 1, 1)(np.nan_to_num(x))
        true = FLOAT.flush(x) != 0 if to is I1 else np.clip(whole, low, low + (1 << to.bits) - 1)
        return np.asarray(to.numbers(results[0], sign == "s") != true)

    inputs = partial(spread(2.0 ** (to.bits + 1)), source)
    name, code = f"to {integer_name(to, sign)}", convert(to, sign, source, "f")
    return Check(name, source.name, code, [source], [to], inputs, errors, effort=0.1)


# Each format's suffix in air.pack.* and air.unpack.*, and the widths of its fields.
NORMALISED = {
    **{
        f"{kind}{lanes}x{width}": [width] * lanes
        for kind in ("unorm", "snorm")
        for lanes in (1, 2, 4)
        for width in (8, 16)
    },
    "unorm4x8.srgb": [8] * 4,
    "unorm.rgb565": [5, 6, 5],
    "unorm.rgb10a2": [10, 10, 10, 2],
    "snorm.rgb10a2": [10, 10, 10, 2],
}
PACKED = {**NORMALISED, "unorm.rg11b10f": [11, 11, 10], "unorm.rgb9e5": [9, 9, 9]}


def fields_of(name: str, packed: Array) -> list[Array]:
    widths, number = PACKED[name], packed.astype(np.int64)
    fields = [number >> sum(widths[:i]) & (1 << width) - 1 for i, width in enumerate(widths)]
    if name.startswith("snorm"):
        return [x - (x >> width - 1 << width) for x, width in zip(fields, widths, strict=True)]
    return fields


def unpacked(name: str, packed: Array) -> list[Array]:
    fields = list(zip(fields_of(name, packed), PACKED[name], strict=True))
    if name.endswith("9e5"):
        return [np.ldexp(x.astype(float), (packed.astype(np.int64) >> 27) - 24) for x, _ in fields]
    if name.endswith("10f"):
        return [HALF.decode(x << 15 - width) for x, width in fields]
    lanes = [
        np.maximum(x / (2 ** (width - name.startswith("snorm")) - 1), -1) for x, width in fields
    ]
    if name.endswith("srgb"):
        lanes[:3] = [
            np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4) for x in lanes[:3]
        ]
    return lanes


def pack_errors(name: str, x: list[Array], packed: Array) -> list[Array]:
    """How far each field is from its lane, in the field's own steps."""
    errors = []
    for lane, (field, got, width) in enumerate(
        zip(fields_of(name, packed), unpacked(name, packed), PACKED[name], strict=True)
    ):
        number = np.nan_to_num(x[lane])
        if name.endswith("9e5"):
            most = np.clip(np.nan_to_num(x), 0, 65408).max(axis=0)
            step = 2.0 ** np.maximum(np.frexp(np.maximum(most / (1 - 2**-10), 2**-30))[1] - 9, -24)
            errors.append(np.abs(got - np.clip(number, 0, 65408)) / step)
        elif name.endswith("10f"):
            small = Float("small", "", width + 1, width - 5)
            finite = np.clip(number, 0, 2**16 - 2 ** (20 - width)) + 0.0
            true = np.where(x[lane] < np.inf, finite, x[lane])
            errors.append(distance(small, got, true, True) / small.ulp(true))
        else:
            unit = np.clip(number, -1 if name.startswith("snorm") else 0, 1)
            if name.endswith("srgb") and lane < 3:
                unit = np.where(unit < 0.0031308, unit * 12.92, 1.055 * unit ** (1 / 2.4) - 0.055)
            errors.append(np.abs(field - unit * (2 ** (width - name.startswith("snorm")) - 1)))
    return errors


def packing_checks(name: str, type_: Float) -> Iterator[Check]:
    lanes, t = len(PACKED[name]), type_.name
    packed = Integer(1 << (sum(PACKED[name]) - 1).bit_length())
    vector = f"<{lanes} x {t}>" if lanes > 1 else t
    suffix = f"v{lanes}{type_.suffix}" if lanes > 1 else type_.suffix
    pack = f"%r0 = call {packed.name} @air.pack.{name}.{suffix}({vector} %v{lanes})"
    unpack = f"%v = call {vector} @air.unpack.{name}.{suffix}({packed.name} %a)"
    if lanes == 1:
        pack, unpack = pack.replace("%v1", "%a"), unpack.replace("%v", "%r0")
    else:
        for i in reversed(range(lanes)):
            so_far = f"%v{i}" if i else "poison"
            pack = f"%v{i + 1} = insertelement {vector} {so_far}, {t} %{'abcd'[i]}, i32 {i}\n{pack}"
            unpack += f"\n%r{i} = extractelement {vector} %v, i32 {i}"

    def of_pack(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        return np.asarray(
            np.max(pack_errors(name, [type_.decode(x) for x in operands], results[0]), axis=0)
        )

    def of_unpack(operands: Sequence[Array], results: Sequence[Array]) -> Array:
        errors = []
        for got, true in zip(map(type_.decode, results), unpacked(name, operands[0]), strict=True):
            step = true / 255 if name.endswith("srgb") else type_.ulp(true)
            gap = distance(type_, got, true, True)
            must_be_exact = np.isin(true, [-1, 0, 1]) | (name not in NORMALISED)
            errors.append(np.where(gap == 0, 0, np.where(must_be_exact, np.inf, gap / step)))
        return np.asarray(np.max(errors, axis=0))

    inputs = partial(spread(*[1 if name in NORMALISED else 70000] * lanes), type_)
    yield Check(
        f"pack {name}",
        t,
        pack,
        [type_] * lanes,
        [packed],
        inputs,
        of_pack,
        Bound("0.6 step", 0.6, "step"),
        0.1,
    )
    bound = Bound("0.5 step", 0.5, "step") if name.endswith("srgb") else Bound("1.5 ulp", 1.5)
    yield Check(
        f"unpack {name}",
        t,
        unpack,
        [packed],
        [type_] * lanes,
        lambda random, count: [packed.sample(random, count)],
        of_unpack,
        bound,
        0.1,
    )


def checks() -> Iterator[Check]:
    for source, to in permutations(FLOATS, 2):
        yield between_floats(source, to)
    for type_ in FLOATS:
        yield from_integer(I1, "u", type_)
        yield to_integer(type_, I1, "u")
        for integer in I8, I16, I32, I64:
            for sign in "su":
                yield from_integer(integer, sign, type_)
                yield to_integer(type_, integer, sign)
    for name in PACKED:
        yield from packing_checks(name, FLOAT)
        yield from packing_checks(name, HALF)
