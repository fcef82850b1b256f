"""Random control flow around random statements, as a whole AIR module.

Every statement and branch draws from a generator of its own, so one can be simplified or
left out and the others stay as they were. That is how a failing program is reduced.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

from .expressions import REGION, ROOM, Callee, Code, Writer
from .types import (
    BOOL,
    CONSTANT,
    DEVICE,
    I32,
    I64,
    THREAD,
    THREADGROUP,
    Number,
    Pointer,
    Value,
    any_type,
)

DEPTH = 2
LEFT_OUT = -1
GROUP_SIZE = 64
BACKWARD_JUMPS = 5


@dataclass
class Program:
    """`depths` has each part's depth of expression, and gains those that it lacks."""

    seed: int
    depths: dict[str, int] = field(default_factory=dict)

    def depth(self, part: str) -> int:
        return self.depths.setdefault(part, DEPTH)

    def has(self, part: str) -> bool:
        return self.depth(part) != LEFT_OUT

    def random(self, part: str) -> Random:
        return Random(f"{self.seed} {part}")


@dataclass
class Function:
    program: Program
    name: str
    code: Code
    regions: Sequence[Value]
    callees: Sequence[Callee]

    def writer(self, part: str, variables: list[Value]) -> Writer:
        part = f"{self.name} {part}"
        depth = max(self.program.depth(part), 0)
        return Writer(
            self.code, self.program.random(part), variables, self.regions, self.callees, depth
        )

    def has(self, part: str) -> bool:
        return self.program.has(f"{self.name} {part}")

    def successors(self, block: int, count: int, may_return: bool) -> list[int]:
        """Only a branch's first target may lie behind. Block `count` is the early exit."""
        random = self.program.random(f"{self.name} edges {block}")
        if block >= count - 1:
            return []
        ahead = [*range(block + 1, count), *[count] * may_return]
        kind = random.random() if self.has(f"branch {block}") else 0
        if kind < 0.1:
            return [block + 1]
        if kind < 0.2:
            return [random.choice(ahead)]
        if kind < 0.55 and block > 0:
            return [random.randint(1, block), random.choice([block + 1] * 4 + ahead)]
        return [random.choice(ahead) for _ in range(1 if kind < 0.85 else 3)] + [block + 1]

    def branch(self, block: int, targets: list[int], variables: list[Value], fuel: Value) -> Value:
        """Each backward jump uses up fuel, so that every loop ends."""
        labels = [f"label %b{target}" for target in targets]
        writer = self.writer(f"branch {block}", variables)
        if len(targets) == 1:
            self.code.do(f"br {labels[0]}")
        elif len(targets) == 2:
            condition = writer.any(BOOL)
            if targets[0] <= block:
                fuel = self.code.binary("add", fuel, -1)
                condition = self.code.binary(
                    "and", condition, self.code.binary("icmp sge", fuel, 0)
                )
            self.code.do(f"br {condition}, {labels[0]}, {labels[1]}")
        else:
            type_ = Number(writer.random.choice([4, 8, 16, 32, 64]))
            key = self.code.binary("urem", writer.any(type_), 5)
            cases = " ".join(f"{type_} {i}, {label}" for i, label in enumerate(labels[1:]))
            self.code.do(f"switch {key}, {labels[0]} [{cases}]")
        return fuel

    def body(
        self,
        start: list[Value],
        count: int,
        may_return: bool,
        leave: Callable[[Writer, bool], None],
    ) -> str:
        """Every block starts with a phi for every variable; the needless ones then go."""
        edges = [self.successors(block, count, may_return) for block in range(count + 1)]
        reached = {0}
        for _ in edges:
            reached |= {target for block in reached for target in edges[block]}

        start = [*start, I32.constant(BACKWARD_JUMPS)]
        entering = {b: [Value(x.type, f"%v{i}.{b}") for i, x in enumerate(start)] for b in reached}
        leaving = {}
        for block in sorted(reached):
            *variables, fuel = entering[block] if block else start
            if block:
                self.code.lines.append(f"b{block}:\n<phis of {block}>")
            for part in (f"statement {block}.{i}" for i in range(3 if block < count else 0)):
                if self.program.random(f"{self.name} has {part}").random() < 0.5 and self.has(part):
                    self.writer(part, variables).statement()
            if edges[block]:
                fuel = self.branch(block, edges[block], variables, fuel)
            else:
                leave(self.writer(f"exit {block}", variables), block == count)
            leaving[block] = [*variables, fuel]

        phis = {
            x: (
                block,
                [
                    (leaving[b][i].name, b)
                    for b in sorted(reached)
                    for to in edges[b]
                    if to == block
                ],
            )
            for block in sorted(reached - {0})
            for i, x in enumerate(entering[block])
        }
        text = "\n".join(["b0:", *self.code.allocas, *self.code.lines])
        return without_unused(place_phis(text, phis))


def place_phis(text: str, phis: dict[Value, tuple[int, list[tuple[str, int]]]]) -> str:
    """A phi that merges only one value besides itself gives way to that value."""
    same: dict[str, str] = {}

    def resolve(name: str) -> str:
        return resolve(same[name]) if name in same else name

    settled = False
    while not settled:
        settled = True
        for phi, (_, sources) in list(phis.items()):
            names = {resolve(name) for name, _ in sources} - {phi.name}
            if len(names) == 1:
                same[phi.name] = names.pop()
                del phis[phi]
                settled = False

    def phis_of(match: re.Match[str]) -> str:
        return "".join(
            f"  {phi.name} = phi {phi.type} {', '.join(f'[{x}, %b{b}]' for x, b in sources)}\n"
            for phi, (block, sources) in phis.items()
            if block == int(match[1])
        )

    return re.sub(
        r"%v\d+\.\d+", lambda m: resolve(m[0]), re.sub(r"<phis of (\d+)>\n", phis_of, text)
    )


def without_unused(text: str) -> str:
    """Keeps a reduced program short enough to read."""
    sources = {line.split()[0]: line for line in text.splitlines() if " = " in line}
    used: set[str] = set()
    pending = [line for line in text.splitlines() if " = " not in line]
    while pending:
        names = set(re.findall(r"%[\w.]+", pending.pop())) - used
        used |= names
        pending += [sources[name] for name in names if name in sources]
    return "\n".join(x for x in text.splitlines() if " = " not in x or x.split()[0] in used)


def helper(function: Function, callee: Callee) -> str:
    parameters = [Value(type_, f"%parameter{i}") for i, type_ in enumerate(callee.parameters)]
    regions = [Value(region.type, f"%region{i}") for i, region in enumerate(function.regions)]
    function.regions = regions

    def leave(writer: Writer, early: bool) -> None:
        function.code.do(f"ret {writer.any(callee.result)}")

    body = function.body(
        parameters, function.program.random(callee.name).randint(1, 3), True, leave
    )
    signature = ", ".join(map(str, [*regions, *parameters]))
    return f"define internal {callee.result} @{callee.name}({signature}) {{\n{body}\n}}\n"


def make_regions(code: Code) -> list[Value]:
    """Private and threadgroup memory start as copies of the thread's device memory."""
    record = f"[{REGION} x i8]"
    thread = code.cast("zext", Value(I32, "%thread"), I64)
    device = [
        code.element(Value(Pointer(DEVICE), name), record, thread) for name in ("%first", "%second")
    ]
    private = code.alloca(record)
    shared = code.element(Value(Pointer(THREADGROUP), "@shared"), record, Value(I32, "%local"))
    for space, region, source in (THREAD, private, device[0]), (THREADGROUP, shared, device[1]):
        ends = [Value(end.type, f"align 16 {end.name}") for end in (region, source)]
        name = f"llvm.memcpy.p{space}.p{DEVICE}.i64"
        code.do(code.invocation("void", name, [*ends, I64.constant(REGION), BOOL.constant(0)]))
    return [
        *device,
        private,
        shared,
        Value(Pointer(CONSTANT), "%constants"),
        Value(Pointer(CONSTANT), "@table"),
    ]


def module(program: Program) -> str:
    random = program.random("shape")
    declarations: set[str] = set()
    code = Code(declarations)
    regions = make_regions(code)
    first, _, private, shared, constants, _ = regions

    callees: list[Callee] = []
    helpers = []
    for name in ["inner", "outer"][: random.choice([0, 0, 1, 2])]:
        callee = Callee(name, any_type(random), (I32, any_type(random), any_type(random)))
        helpers.append(
            helper(Function(program, name, Code(declarations), regions, [*callees]), callee)
        )
        callees.append(callee)

    kernel = Function(program, "kernel", code, regions, callees)
    word = code.emit(I32, f"load i32, {first}")
    variables = [code.binary("xor", word, code.binary("mul", Value(I32, "%thread"), 0x9E3779B1))]
    uniform = code.binary("mul", code.emit(I32, f"load i32, {constants}"), 0x85EBCA6B)
    for i in range(random.randint(2, 5)):
        variables.append(
            kernel.writer(
                f"variable {i}", [random.choice([variables[0], variables[0], uniform])]
            ).any(any_type(random))
        )
    exchanges = random.random() < 0.2 and kernel.has("exchange")

    def leave(writer: Writer, early: bool) -> None:
        for i, x in enumerate([] if early else [*writer.variables[1:], private, shared]):
            if kernel.has(f"result {i}"):
                writer.observe(x)
        if exchanges:
            across = writer.random.choice(["sum", "max", "prefix_exclusive_sum"])
            writer.observe(code.call(I32, f"air.simd_{across}.u.i32", writer.variables[0]))
            code.do(code.invocation("void", "air.wg.barrier", [I32.constant(2), I32.constant(1)]))
            after = code.binary("add", Value(I32, "%local"), 1)
            neighbour = code.binary("urem", after, Value(I32, "%size"))
            writer.observe(
                code.element(Value(shared.type, "@shared"), f"[{REGION} x i8]", neighbour)
            )
        result = code.element(Value(first.type, "%results"), I32, Value(I32, "%thread"))
        code.do(f"store {writer.variables[0]}, {result}")
        code.do("ret void")

    body = kernel.body(variables, random.randint(1, 7), not exchanges, leave)
    words = ", ".join(f"i32 {random.getrandbits(32)}" for _ in range(REGION // 4))
    return MODULE.format(
        table=f"[{REGION // 4} x i32] [{words}], align {ROOM}",
        shared=f"[{GROUP_SIZE * REGION} x i8] undef, align {ROOM}",
        helpers="\n".join(helpers),
        body=body,
        declarations="\n".join(sorted(declarations)),
        group_size=GROUP_SIZE,
        sized=f'!"air.buffer_size", i32 {REGION}, ' * (random.random() < 0.5),
    )


MODULE = """target triple = "air64-apple-macosx14.0.0"

@table = internal addrspace(2) constant {table}
@shared = internal addrspace(3) global {shared}

{helpers}
define void @random(ptr addrspace(1) %first, ptr addrspace(1) %second, ptr addrspace(1) %results,
    ptr addrspace(2) %constants, i32 %thread, i32 %local, i32 %size) {{
{body}
}}

{declarations}

!air.version = !{{!0}}
!air.kernel = !{{!1}}
!0 = !{{i32 2, i32 6, i32 0}}
!1 = !{{ptr @random, !{{}}, !{{!2, !3, !4, !5, !6, !7, !8}}, !9}}
!2 = !{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}}
!3 = !{{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write"}}
!4 = !{{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write"}}
!5 = !{{i32 3, !"air.buffer", {sized}!"air.location_index", i32 3, i32 1, !"air.read"}}
!6 = !{{i32 4, !"air.thread_position_in_grid"}}
!7 = !{{i32 5, !"air.thread_index_in_threadgroup"}}
!8 = !{{i32 6, !"air.threads_per_threadgroup"}}
!9 = !{{!"air.max_work_group_size", i32 {group_size}}}
"""
