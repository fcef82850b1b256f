"""The types of AIR as bit patterns, and seeded inputs that stress them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]


def one_of(random: Generator, kinds: Sequence[Array]) -> Array:
    """For each case, the bits that one of the kinds has for it."""
    return np.asarray(np.choose(random.integers(0, len(kinds), len(kinds[0])), kinds), np.uint64)


@dataclass(frozen=True)
class Integer:
    bits: int

    @property
    def name(self) -> str:
        return f"i{self.bits}"

    @property
    def suffix(self) -> str:
        return self.name

    def numbers(self, bits: Array, signed: bool) -> Array:
        """Python's integers, which do not overflow."""
        values = bits.astype(object)
        return np.asarray(values - ((values >> (self.bits - 1)) << self.bits) * signed)

    def encode(self, numbers: Array) -> Array:
        return (numbers.astype(object) & ((1 << self.bits) - 1)).astype(np.uint64)

    def sample(self, random: Generator, count: int) -> Array:
        """Every length, with runs of zeros and ones, of either sign."""

        def shift() -> Array:
            return random.integers(0, self.bits, count, np.uint64)

        mask = np.uint64((1 << self.bits) - 1)
        plain = random.integers(0, mask, count, np.uint64, endpoint=True)
        near = random.integers(-2, 3, count).astype(np.uint64)
        edge = (np.uint64(1) << shift()) + near
        kinds = [plain, plain >> shift(), edge, near, (plain << shift()) + near, edge + mask // 2]
        chosen = one_of(random, kinds)
        return np.where(random.random(count) < 0.25, -chosen, chosen) & mask


@dataclass(frozen=True)
class Float:
    name: str
    suffix: str
    bits: int
    fraction: int

    @property
    def bias(self) -> int:
        return (1 << (self.bits - self.fraction - 2)) - 1

    @property
    def least_normal(self) -> float:
        return 2.0 ** (1 - self.bias)

    @property
    def overflow(self) -> float:
        return 2.0 ** (self.bias + 1)

    def decode(self, bits: Array) -> Array:
        if self.name == "half":  # multiplying makes a signalling NaN quiet
            return bits.astype(np.uint16).view(np.float16).astype(float) * 1
        return (bits.astype(np.uint32) << (32 - self.bits)).view(np.float32).astype(float)

    def flush(self, values: Array) -> Array:
        """Only halves keep their denormals."""
        least = 0 if self.name == "half" else self.least_normal
        return np.where(np.abs(values) < least, np.copysign(0, values), values)

    def ulp(self, values: Array) -> Array:
        size = np.clip(np.nan_to_num(np.abs(values)), self.least_normal, self.overflow * 0.75)
        return np.asarray(np.ldexp(1.0, np.frexp(size)[1] - 1 - self.fraction))

    def round(self, values: Array) -> Array:
        """To nearest-even, denormals included."""
        rounded = np.rint(values / self.ulp(values)) * self.ulp(values)
        return np.where(np.abs(rounded) >= self.overflow, rounded * np.inf, rounded)

    def encode(self, values: Array) -> Array:
        rounded = self.round(np.asarray(values, float))
        if self.name == "half":
            return rounded.astype(np.float16).view(np.uint16).astype(np.uint64)
        return (rounded.astype(np.float32).view(np.uint32) >> (32 - self.bits)).astype(np.uint64)

    def nudge(self, random: Generator, bits: Array, reach: int) -> Array:
        steps = random.integers(-reach, reach + 1, len(bits)).astype(np.uint64)
        return np.asarray((bits + steps) & np.uint64((1 << self.bits) - 1))

    def sample(self, random: Generator, count: int, reach: float = 8) -> Array:
        """All patterns, special values, and many up to `reach`."""
        largest = self.overflow * (1 - 2.0 ** (-1 - self.fraction))
        special = [0, 0, 0.5, 1, 1, 2, 3, self.least_normal, largest, np.inf, np.inf, np.nan]
        sign = random.choice([-1, 1], count)
        points = self.encode(sign * random.choice(special, count))
        uniform = random.uniform(-reach, reach, count)
        kinds = [
            random.integers(0, 1 << self.bits, count, np.uint64),
            points,
            self.nudge(random, points, 3),
            self.nudge(random, self.encode(np.rint(uniform * 2) / 2), 1),
            self.encode(uniform),
            self.encode(random.uniform(-2, 2, count)),
            self.encode(uniform * 2 ** random.uniform(-16, 0, count)),
            self.encode(1 + sign * 2 ** random.uniform(-self.fraction, 0, count)),
        ]
        return one_of(random, kinds)


Type = Integer | Float

HALF = Float("half", "f16", 16, 10)
BFLOAT = Float("bfloat", "bf16", 16, 7)
FLOAT = Float("float", "f32", 32, 23)
FLOATS = (FLOAT, HALF, BFLOAT)
I1, I8, I16, I32, I64 = (Integer(bits) for bits in (1, 8, 16, 32, 64))
