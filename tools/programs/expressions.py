"""Random expressions and statements over a function's variables.

Each thread owns a region of every writable address space, and a pointer always has ROOM
bytes of its region ahead. Floats stay small multiples of 1/8, or are scaled to such and
back, so that every result is defined to the bit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

from .types import (
    BOOL,
    DEVICE,
    I8,
    I32,
    I64,
    SPACES,
    THREAD,
    THREADGROUP,
    WHOLE_WIDTHS,
    Aggregate,
    Number,
    Pointer,
    Type,
    Value,
    any_float,
    any_integer,
    any_type,
    fits_memory,
    storable,
)

ROOM = 32
REGION = 2 * ROOM
WRITABLE = (THREAD, DEVICE, THREADGROUP)
TEXTURE = 9  # an address space of our own, which stages.py renames
ACROSS_LANES = """any all sum product min max xor prefix_inclusive_sum prefix_exclusive_sum
    prefix_exclusive_product broadcast broadcast_first shuffle shuffle_xor shuffle_up
    shuffle_down shuffle_rotate_down""".split()


@dataclass(frozen=True)
class Callee:
    """It takes the regions, then its parameters."""

    name: str
    result: Type
    parameters: tuple[Type, ...]


@dataclass(frozen=True)
class Traits:
    """What a program may do, besides what all may."""

    stage: str
    crosses_lanes: bool
    groups_stay_together: bool
    beyond_llvm: bool  # it may do what Metal defines and LLVM does not


@dataclass
class Code:
    """A function's text so far."""

    declarations: set[str]
    lines: list[str] = field(default_factory=list)
    allocas: list[str] = field(default_factory=list)

    def emit(self, type_: Type, text: str) -> Value:
        name = f"%t{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return Value(type_, name)

    def do(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def alloca(self, type_: str) -> Value:
        name = f"%private{len(self.allocas)}"
        self.allocas.append(f"  {name} = alloca {type_}, align {ROOM}")
        return Value(Pointer(THREAD), name)

    def invocation(self, result: Type | str, name: str, operands: Sequence[Value]) -> str:
        if "." in name:
            types = ", ".join(str(x.type) for x in operands)
            convergent = " convergent" * name.startswith(("air.simd", "air.quad", "air.wg"))
            self.declarations.add(f"declare {result} @{name}({types}){convergent}")
        return f"call {result} @{name}({', '.join(map(str, operands))})"

    def call(self, result: Type, name: str, *operands: Value) -> Value:
        return self.emit(result, self.invocation(result, name, operands))

    def binary(self, opcode: str, x: Value, y: Value | float) -> Value:
        assert isinstance(x.type, Number)
        other = y if isinstance(y, Value) else x.type.constant(y)
        result = Number(1, x.type.lanes) if "cmp" in opcode else x.type
        return self.emit(result, f"{opcode} {x}, {other.name}")

    def select(self, condition: Value, x: Value, y: Value) -> Value:
        return self.emit(x.type, f"select {condition}, {x}, {y}")

    def cast(self, opcode: str, x: Value, to: Type) -> Value:
        return x if x.type == to else self.emit(to, f"{opcode} {x} to {to}")

    def element(self, pointer: Value, type_: Type | str, index: Value) -> Value:
        return self.emit(pointer.type, f"getelementptr inbounds {type_}, {pointer}, {index}")

    def members(self, x: Value) -> list[Value]:
        assert isinstance(x.type, Aggregate)
        return [self.emit(t, f"extractvalue {x}, {i}") for i, t in enumerate(x.type.members)]


@dataclass
class Writer:
    """Writes one statement or condition, from choices of its own."""

    code: Code
    random: Random
    variables: list[Value]
    regions: Sequence[Value]
    callees: Sequence[Callee]
    depth: int
    traits: Traits

    def any(self, type_: Type) -> Value:
        if self.depth == 0 or self.random.random() < 0.15:
            return self.leaf(type_)
        ways: list[Callable[..., Value]] = [self.choice]
        ways += [self.through_memory] * fits_memory(type_)
        if isinstance(type_, Aggregate):
            ways += [self.with_member]
        elif isinstance(type_, Pointer):
            ways += [self.leaf, self.choice]
        else:
            ways += [self.rearranged]
            if type_.is_float:
                ways += [self.float_arithmetic] * 3 + [self.converted]
                ways += [self.through_denormals] * (type_.bits == 16)
            else:
                ways += [self.arithmetic] * 5 + [self.converted, self.function, self.regrouped]
                ways += [self.comparison] * 20 if type_.bits == 1 else [self.shift, self.division]
                ways += [self.load] * 2 * (type_.bits in WHOLE_WIDTHS)
        self.depth -= 1
        value = self.random.choice(ways)(type_)
        self.depth += 1
        return value

    def operand(self, type_: Number) -> Value:
        return self.constant(type_) if self.random.random() < 0.3 else self.any(type_)

    def constant(self, type_: Number) -> Value:
        def number() -> float:
            if type_.is_float:
                return self.random.randint(-64, 64) / 8
            power = 1 << self.random.randrange(type_.bits)
            small, plain = self.random.randint(-3, 9), self.random.getrandbits(type_.bits)
            return self.random.choice([small, plain, power, power - 1, -power])

        return type_.constant(*(number() for _ in range(type_.lanes)))

    def leaf(self, type_: Type) -> Value:
        """A variable, a part of one, or one made into the type."""
        x = self.random.choice(self.variables)
        while isinstance(x.type, Aggregate) and x.type != type_:
            x = self.random.choice(self.code.members(x))
        fitting = [v for v in [x, *self.variables] if v.type == type_]
        if fitting and self.random.random() < 0.7:
            return self.random.choice(fitting)
        if isinstance(type_, Pointer):
            region = self.random.choice([r for r in self.regions if r.type == type_])
            return self.code.element(region, I8, I32.constant(self.random.choice([0, ROOM])))
        if isinstance(type_, Aggregate):
            whole = Value(type_, "poison")
            for i, member in enumerate(type_.members):
                whole = self.code.emit(type_, f"insertvalue {whole}, {self.leaf(member)}, {i}")
            return whole
        return self.convert(x if isinstance(x.type, Number) else self.variables[0], type_)

    def shuffle(self, x: Value, y: Value, lanes: int) -> Value:
        assert isinstance(x.type, Number)
        picks = [self.random.randrange(2 * x.type.lanes) for _ in range(lanes)]
        mask = Number(32, lanes).constant(*picks)
        return self.code.emit(x.type.with_lanes(lanes), f"shufflevector {x}, {y}, {mask}")

    def convert(self, x: Value, to: Number) -> Value:
        assert isinstance(x.type, Number)
        lanes, source = x.type.lanes, x.type.with_lanes(to.lanes)
        if lanes == 1 and to.lanes > 1:
            lane = I32.constant(self.random.randrange(to.lanes))
            x = self.code.emit(source, f"insertelement {self.constant(source)}, {x}, {lane}")
        elif lanes > 1 and to.lanes == 1:
            lane = I32.constant(self.random.randrange(lanes))
            x = self.code.emit(source, f"extractelement {x}, {lane}")
        elif x.type != source:
            x = self.shuffle(x, x, to.lanes)

        def air_convert(x: Value, kind: str, to: Number, to_kind: str) -> Value:
            assert isinstance(x.type, Number)
            name = f"air.convert.{to_kind}.{to.suffix}.{kind}.{x.type.suffix}"
            return self.code.call(to, name, x)

        if source.is_float and to.is_float:
            return self.code.cast("fpext" if to.bits > source.bits else "fptrunc", x, to)
        if source.is_float:
            whole = Number(self.random.choice(WHOLE_WIDTHS), to.lanes)
            return self.convert(air_convert(x, "f", whole, "s"), to)
        if to.is_float:
            small = self.convert(x, Number(4, to.lanes))
            whole = Number(self.random.choice(WHOLE_WIDTHS), to.lanes)
            return air_convert(self.code.cast("sext", small, whole), "s", to, "f")
        extension = self.random.choice(["zext", "sext"])
        return self.code.cast(extension if to.bits > source.bits else "trunc", x, to)

    def converted(self, type_: Number) -> Value:
        kind = self.random.choice([any_integer, any_integer, any_float])
        if not type_.is_float and self.random.random() < 0.15 and self.traits.beyond_llvm:
            x = self.code.binary("fmul", self.any(any_float(self.random, type_.lanes)), 4096)
            x = self.code.binary("fmul", x, self.random.choice([2**-8, 1, 2**15]))
            return self.code.cast(self.random.choice(["fptosi", "fptoui"]), x, type_)
        return self.convert(self.any(kind(self.random, type_.lanes)), type_)

    def regrouped(self, type_: Number) -> Value:
        total = type_.bits * type_.lanes
        shapes = [
            Number(total // n, n) for n in (1, 2, 3, 4, 8) if total % n == 0 and total <= 64 * n
        ]
        shapes = [s for s in shapes if s.lanes == 1 or s.bits in (1, *WHOLE_WIDTHS)]
        return self.code.cast("bitcast", self.any(self.random.choice([*shapes, type_])), type_)

    def index(self, count: int) -> Value:
        type_ = Number(self.random.choice([16, 32, 32, 64]))
        if self.random.random() < 0.4:
            return type_.constant(self.random.randrange(count))
        if count & (count - 1) == 0 and self.random.random() < 0.7:
            return self.code.binary("and", self.any(type_), count - 1)
        return self.code.binary("urem", self.any(type_), count)

    def rearranged(self, type_: Number) -> Value:
        other = type_.with_lanes(self.random.randint(2, 4))
        if type_.lanes == 1:
            return self.code.emit(
                type_, f"extractelement {self.any(other)}, {self.index(other.lanes)}"
            )
        if self.random.random() < 0.5:
            return self.shuffle(self.any(other), self.operand(other), type_.lanes)
        whole, lane = self.any(type_), self.any(type_.with_lanes(1))
        return self.code.emit(type_, f"insertelement {whole}, {lane}, {self.index(type_.lanes)}")

    def choice(self, type_: Type) -> Value:
        lanes = self.random.choice([1, type_.lanes]) if isinstance(type_, Number) else 1
        return self.code.select(self.any(Number(1, lanes)), self.any(type_), self.any(type_))

    def with_member(self, type_: Aggregate) -> Value:
        i = self.random.randrange(len(type_.members))
        return self.code.emit(
            type_, f"insertvalue {self.any(type_)}, {self.any(type_.members[i])}, {i}"
        )

    def through_memory(self, type_: Type) -> Value:
        count = self.random.choice([2, 2, 3])
        array = self.code.alloca(f"[{count} x {type_}]")
        for i in map(I32.constant, range(count)):
            self.code.do(f"store {self.any(type_)}, {self.code.element(array, type_, i)}")
        chosen = self.code.element(array, type_, self.index(count))
        return self.code.emit(type_, f"load {type_}, {chosen}")

    def arithmetic(self, type_: Number) -> Value:
        opcode = self.random.choice(["add", "add", "sub", "mul", "and", "or", "xor", "xor"])
        return self.code.binary(opcode, self.any(type_), self.operand(type_))

    def shift(self, type_: Number) -> Value:
        count = self.operand(type_)
        if self.random.random() < 0.6 or not self.traits.beyond_llvm:
            count = self.code.binary("urem", count, type_.bits)
        return self.code.binary(self.random.choice(["shl", "lshr", "ashr"]), self.any(type_), count)

    def division(self, type_: Number) -> Value:
        """A divisor of 0 or -1 is replaced, or else its quotient is."""
        divisor = self.operand(type_)
        is_safe = self.code.binary("icmp ugt", self.code.binary("add", divisor, 1), 1)
        opcode = self.random.choice(["udiv", "sdiv", "urem", "srem"])
        if self.random.random() < 0.5 and self.traits.beyond_llvm:
            quotient = self.code.binary(opcode, self.any(type_), divisor)
            return self.code.select(is_safe, quotient, self.operand(type_))
        divisor = self.code.select(is_safe, divisor, type_.constant(1))
        return self.code.binary(opcode, self.any(type_), divisor)

    def function(self, type_: Number) -> Value:
        names = {
            1: "llvm.ctpop llvm.bitreverse llvm.ctlz llvm.cttz llvm.abs",
            2: "llvm.smin llvm.smax llvm.umin llvm.umax "
            "llvm.uadd.sat llvm.usub.sat llvm.sadd.sat llvm.ssub.sat",
            3: "llvm.fshl llvm.fshr",
        }
        if type_.bits in WHOLE_WIDTHS:
            names[2] += (
                " air.mul_hi.s air.mul_hi.u air.hadd.s air.rhadd.u air.abs_diff.s air.rotate"
            )
        count = self.random.choice([1, 2, 2, 3])
        name = self.random.choice(names[count].split())
        operands = [self.any(type_), *(self.operand(type_) for _ in range(count - 1))]
        operands += [BOOL.constant(0)] * name.endswith(("lz", "tz", "abs"))
        return self.code.call(type_, f"{name}.{type_.suffix}", *operands)

    def comparison(self, type_: Number) -> Value:
        if type_ == BOOL and self.random.random() < 0.05:
            pointer = Pointer(self.random.choice(SPACES))
            return self.code.emit(BOOL, f"icmp eq {self.any(pointer)}, {self.any(pointer).name}")
        if self.random.random() < 0.2:
            compared = any_float(self.random, type_.lanes)
            opcode = (
                f"fcmp {self.random.choice('ou')}{self.random.choice(['eq', 'ne', 'lt', 'ge'])}"
            )
        else:
            compared = any_integer(self.random, type_.lanes)
            opcode = f"icmp {self.random.choice('eq ne ult ule ugt uge slt sle sgt sge'.split())}"
        return self.code.binary(opcode, self.any(compared), self.operand(compared))

    def float_arithmetic(self, type_: Number) -> Value:
        def air(name: str, *operands: Value) -> Value:
            return self.code.call(type_, f"air.{name}.{type_.suffix}", *operands)

        x, y = self.any(type_), self.operand(type_)
        name = self.random.choice(["fadd", "fsub", "fmul", "fma", "fmax", "fneg"])
        flags = self.random.choice(["", " fast"])
        if name == "fneg":
            return self.code.emit(type_, f"fneg {x}")
        if name in ("fmul", "fma"):
            y = air("floor", y)
        if name == "fma":
            result = air(name, x, y, self.operand(type_))
        else:
            result = air(name, x, y) if name == "fmax" else self.code.binary(name + flags, x, y)
        return air("clamp", result, type_.constant(-8), type_.constant(8))

    def through_denormals(self, type_: Number) -> Value:
        x, y = (self.code.binary("fmul", self.any(type_), 2**-21) for _ in range(2))
        name = self.random.choice(["fadd", "fsub", "fcmp olt"])
        z = self.code.binary(name, x, y)
        z = self.code.select(z, x, y) if "cmp" in name else self.code.binary("fmul", z, 1)
        z = self.code.binary("fmul", self.code.binary("fmul", z, 2**11), 2**10)
        limits = type_.constant(-8), type_.constant(8)
        return self.code.call(type_, f"air.clamp.{type_.suffix}", z, *limits)

    def address(self, space: int, type_: Number) -> tuple[Value, int]:
        """Where the type fits, and the alignment that is known."""
        pointer = self.any(Pointer(space))
        if type_.size <= ROOM // 2 and self.random.random() < 0.25:
            member = f"getelementptr inbounds {{i8, {type_}}}, {pointer}, i32 0, i32 1"
            return self.code.emit(pointer.type, member), min(type_.size, 16)
        step = self.random.choice([type_, type_, type_.with_lanes(1), I8])
        count = (ROOM - type_.size) // step.size + 1
        index = self.index(count)
        if self.random.random() < 0.3:
            pointer, index = self.overshoot(pointer, step, index, count)
        return self.code.element(pointer, step, index), min(step.size, 16)

    def overshoot(
        self, pointer: Value, step: Number, index: Value, count: int
    ) -> tuple[Value, Value]:
        """The same element, by an index that may be negative from a pointer further on."""
        assert isinstance(index.type, Number)
        ahead = self.convert_index(self.index(count), index.type)
        back = self.code.binary(self.random.choice(["sub", "sub nsw"]), index, ahead)
        return self.code.element(pointer, step, ahead), self.convert_index(
            back, self.random.choice([I32, I64])
        )

    def convert_index(self, index: Value, to: Number) -> Value:
        assert isinstance(index.type, Number)
        return self.code.cast("sext" if to.bits > index.type.bits else "trunc", index, to)

    def load(self, type_: Number) -> Value:
        as_float = type_.bits in (16, 32) and self.random.random() < 0.2
        loaded = Number(type_.bits, type_.lanes, as_float)
        pointer, align = self.address(self.random.choice(SPACES), loaded)
        return self.code.cast(
            "bitcast", self.code.emit(loaded, f"load {loaded}, {pointer}, align {align}"), type_
        )

    def store(self) -> None:
        type_ = storable(self.random)
        value = self.any(type_)
        pointer, align = self.address(self.random.choice(WRITABLE), type_)
        self.code.do(f"store {value}, {pointer}, align {align}")

    def fill(self) -> None:
        """memcpy from another space, so that nothing overlaps, or memset."""
        space = self.random.choice(WRITABLE)
        source = self.random.choice(SPACES)
        if source == space:
            name, contents = f"llvm.memset.p{space}.i64", self.operand(I8)
        else:
            name, contents = f"llvm.memcpy.p{space}.p{source}.i64", self.any(Pointer(source))
        length = (
            self.convert(self.index(ROOM + 1), I64)
            if self.random.random() < 0.3
            else I64.constant(self.random.randint(1, 16))
        )
        operands = [self.any(Pointer(space)), contents, length, BOOL.constant(0)]
        self.code.do(self.code.invocation("void", name, operands))

    def atomic(self) -> None:
        space, scope = self.random.choice([(DEVICE, "global"), (THREADGROUP, "local")])
        operation = self.random.choice("add.u sub.s min.s max.u and.u or.u xor.u xchg".split())
        pointer = self.code.element(self.any(Pointer(space)), I32, self.index(ROOM // I32.size))
        how = [I32.constant(0), I32.constant(2 if space == DEVICE else 1), BOOL.constant(1)]
        name = f"air.atomic.{scope}.{operation}.i32"
        self.observe(self.code.call(I32, name, pointer, self.operand(I32), *how))

    def assign(self) -> None:
        i = self.random.randrange(len(self.variables))
        old = self.variables[i]
        new = self.any(old.type)
        is_integer = isinstance(old.type, Number) and not old.type.is_float
        self.variables[i] = (
            self.code.binary("add", old, new)
            if is_integer and (i == 0 or self.random.random() < 0.5)
            else new
        )

    def observe(self, x: Value) -> None:
        """Mixes a value into the first variable, which every exit stores."""
        if isinstance(x.type, Aggregate):
            for member in self.code.members(x):
                self.observe(member)
        elif isinstance(x.type, Pointer):
            self.observe(self.code.emit(I32, f"load i32, {x}, align 4"))
        elif x.type.is_float:
            self.observe(self.convert(self.code.binary("fmul", x, 8), Number(16, x.type.lanes)))
        elif x.type.lanes > 1:
            for lane in range(x.type.lanes):
                self.observe(
                    self.code.emit(x.type.with_lanes(1), f"extractelement {x}, i32 {lane}")
                )
        elif x.type.bits > 32:
            self.observe(
                self.convert(self.code.binary("xor", x, self.code.binary("lshr", x, 32)), I32)
            )
        else:
            mixed = self.code.binary("mul", self.variables[0], 33)
            self.variables[0] = self.code.binary("add", mixed, self.convert(x, I32))

    def across_lanes(self) -> None:
        """Only a kernel's SIMD groups have known members."""
        group = self.random.choice(["simd", "quad"]) if self.traits.stage == "kernel" else "quad"
        type_ = Number(self.random.choice([8, 16, 32, 32]), self.random.choice([1, 1, 1, 2]))
        lane = Number(16).constant(self.random.randrange(4 if group == "quad" else 32))
        name = self.random.choice(ACROSS_LANES)
        if name in ("any", "all"):
            self.observe(self.code.call(BOOL, f"air.{group}_{name}", self.any(BOOL)))
            return
        if name == "shuffle":
            lane = self.code.binary("and", self.any(lane.type), 3 if group == "quad" else 31)
        operands = [self.any(type_), *[lane] * (name.startswith("shuffle") or name == "broadcast")]
        sign = self.random.choice("su")
        self.observe(self.code.call(type_, f"air.{group}_{name}.{sign}.{type_.suffix}", *operands))

    def deciding(self, x: Value) -> Value:
        """The same in a whole SIMD group, if the program's branches must be."""
        assert isinstance(x.type, Number)
        if not self.traits.groups_stay_together:
            return x
        first = self.code.call(I32, "air.simd_broadcast_first.u.i32", self.convert(x, I32))
        return self.convert(first, x.type)

    def read_texture(self) -> None:
        texture, place = Value(Pointer(TEXTURE), "%texture"), Value(Number(32, 2), "poison")
        for i, side in enumerate(["width", "height"]):
            size = self.code.call(I32, f"air.get_{side}_texture_2d", texture, I32.constant(0))
            x = self.code.binary("urem", self.any(I32), size)
            place = self.code.emit(place.type, f"insertelement {place}, {x}, i32 {i}")
        result = Aggregate((Number(32, 4), I8))
        operands = texture, place, I32.constant(0), I32.constant(1)
        texel = self.code.call(result, "air.read_texture_2d.u.v4i32", *operands)
        self.observe(self.code.members(texel)[0])

    def discard(self) -> None:
        self.code.do(self.code.invocation("void", "maybe_discard", [self.any(Number(3))]))

    def call(self) -> None:
        callee = self.random.choice(self.callees)
        operands = [*self.regions, *map(self.any, callee.parameters)]
        self.observe(self.code.call(callee.result, callee.name, *operands))

    def statement(self) -> None:
        ways = (
            [self.assign] * 8
            + [self.store] * 4
            + [self.fill, self.atomic if self.traits.stage == "kernel" else self.read_texture]
            + [self.discard] * (self.traits.stage == "fragment")
            + [self.across_lanes] * 8 * self.traits.crosses_lanes
            + [self.call] * 3 * bool(self.callees)
        )
        ways += [lambda: self.observe(self.any(any_type(self.random)))] * 2
        self.random.choice(ways)()
