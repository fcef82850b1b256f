"""Random control flow around random statements, as the body of a function.

Every statement and branch draws from a generator of its own, so one can be simplified or
left out and the others stay as they were. That is how a failing program is reduced.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

from .expressions import Callee, Code, Traits, Writer
from .types import BOOL, I32, Number, Value

DEPTH = 2
LEFT_OUT = -1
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
    traits: Traits

    def writer(self, part: str, variables: list[Value]) -> Writer:
        part = f"{self.name} {part}"
        depth = max(self.program.depth(part), 0)
        random = self.program.random(part)
        return Writer(self.code, random, variables, self.regions, self.callees, depth, self.traits)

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
            condition = writer.deciding(writer.any(BOOL))
            if targets[0] <= block:
                fuel = self.code.binary("add", fuel, -1)
                condition = self.code.binary(
                    "and", condition, self.code.binary("icmp sge", fuel, 0)
                )
            self.code.do(f"br {condition}, {labels[0]}, {labels[1]}")
        else:
            type_ = Number(writer.random.choice([4, 8, 16, 32, 64]))
            key = self.code.binary("urem", writer.deciding(writer.any(type_)), 5)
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
        if self.traits.crosses_lanes:
            make_reducible(edges)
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


def make_reducible(edges: list[list[int]]) -> None:
    """Which lanes run together is only known in loops that have one way in, and one back."""
    dominators: list[set[int]] = []
    closed: set[int] = set()
    for block, targets in enumerate(edges):
        above = [dominators[b] for b in range(block) if block in edges[b]]
        dominators.append({block} | (set.intersection(*above) if above else set()))
        if targets and targets[0] <= block:
            if targets[0] not in dominators[block] - closed:
                targets[0] = block
            closed.add(targets[0])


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
