"""The types that random programs compute with."""

import struct
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

WHOLE_WIDTHS = (8, 16, 32, 32, 64)
ODD_WIDTHS = (1, 1, 3, 4, 12, 24, 33, 48)
THREAD, DEVICE, CONSTANT, THREADGROUP = SPACES = range(4)


@dataclass(frozen=True)
class Number:
    """An integer or a float, or a vector of them if it has more than one lane."""

    bits: int
    lanes: int = 1
    is_float: bool = False

    def __str__(self) -> str:
        element = {16: "half", 32: "float"}[self.bits] if self.is_float else f"i{self.bits}"
        return f"<{self.lanes} x {element}>" if self.lanes > 1 else element

    @property
    def suffix(self) -> str:
        return f"v{self.lanes}" * (self.lanes > 1) + f"{'f' if self.is_float else 'i'}{self.bits}"

    @property
    def size(self) -> int:
        """In an array, in bytes."""
        return 1 << (max(self.bits * self.lanes // 8, 1) - 1).bit_length()

    def with_lanes(self, lanes: int) -> "Number":
        return Number(self.bits, lanes, self.is_float)

    def constant(self, *numbers: float) -> "Value":
        """One number for each lane, or one for all."""
        lanes = [
            f"0x{struct.pack('>d', x).hex()}" if self.is_float else str(int(x) % (1 << self.bits))
            for x in (numbers * self.lanes)[: self.lanes]
        ]
        if self.lanes == 1:
            return Value(self, lanes[0])
        return Value(self, f"<{', '.join(f'{self.with_lanes(1)} {lane}' for lane in lanes)}>")


@dataclass(frozen=True)
class Pointer:
    space: int

    def __str__(self) -> str:
        return f"ptr addrspace({self.space})"


@dataclass(frozen=True)
class Aggregate:
    """An array if its members are alike, and else a struct."""

    members: tuple["Type", ...]

    def __str__(self) -> str:
        if len(set(self.members)) == 1:
            return f"[{len(self.members)} x {self.members[0]}]"
        return f"{{{', '.join(map(str, self.members))}}}"


Type = Number | Pointer | Aggregate


class Value(NamedTuple):
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


BOOL, I8, I32, I64 = Number(1), Number(8), Number(32), Number(64)


def fits_memory(type_: Type) -> bool:
    """Metal never stores a vector whose lanes are parts of bytes."""
    if isinstance(type_, Aggregate):
        return all(map(fits_memory, type_.members))
    return isinstance(type_, Pointer) or type_.lanes == 1 or type_.bits in WHOLE_WIDTHS


def any_lanes(random: Random) -> int:
    return random.choice([1, 1, 1, 1, 2, 3, 4])


def any_integer(random: Random, lanes: int = 0) -> Number:
    return Number(random.choice(WHOLE_WIDTHS * 3 + ODD_WIDTHS), lanes or any_lanes(random))


def any_float(random: Random, lanes: int = 0) -> Number:
    return Number(random.choice([16, 32]), lanes or any_lanes(random), True)


def storable(random: Random) -> Number:
    return Number(random.choice(WHOLE_WIDTHS), any_lanes(random))


def any_type(random: Random, nesting: int = 2) -> Type:
    kind = random.random()
    if kind < 0.1 and nesting:
        members = [any_type(random, nesting - 1) for _ in range(2)]
        return Aggregate(tuple(members if random.random() < 0.7 else members[:1] * 2))
    if kind < 0.25:
        return Pointer(random.choice(SPACES))
    return any_float(random) if kind < 0.4 else any_integer(random)
