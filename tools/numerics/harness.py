"""Wraps an operation in a kernel, compiles it, and runs it in the simulator."""

import re
import subprocess
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from .formats import Array, Float, Type

BATCH = 1 << 18


@dataclass(frozen=True)
class Bound:
    text: str
    limit: float = 0
    unit: str = "ulp"


EXACT = Bound("exact")


@dataclass(frozen=True)
class Check:
    """`code` takes %a, %b, ... to %r0, %r1, ...; `errors` judges their bit patterns."""

    name: str
    form: str
    code: str
    operands: Sequence[Type]
    results: Sequence[Type]
    inputs: Callable[[Generator, int], Sequence[Array]]
    errors: Callable[[Sequence[Array], Sequence[Array]], Array]
    bound: Bound = EXACT
    effort: float = 1
    options: tuple[str, ...] = ()
    uniform: bool = False  # a threadgroup for each case, so that the scalar unit computes it

    @property
    def label(self) -> str:
        return re.sub(r"\W+", "_", f"{self.name} {self.form}").strip("_")


@dataclass
class Outcome:
    cases: int = 0
    worst: float = 0
    example: str = ""


def call(function: str, result: Type, operands: Sequence[Type], flags: str = "") -> str:
    arguments = ", ".join(f"{t.name} %{name}" for t, name in zip(operands, "abcd", strict=False))
    return f"%r0 = call {flags} {result.name} @{function}({arguments})"


def stored_name(type_: Type) -> str:
    return (
        type_.name if isinstance(type_, Float) else f"i{max(8, 1 << (type_.bits - 1).bit_length())}"
    )


def kernel(check: Check) -> str:
    """Each thread has a record of 8-byte slots: the operands, then the results."""
    slots = [*check.operands, *check.results]
    lines = [
        "%wide = zext i32 %thread to i64",
        f"%record = getelementptr inbounds [{len(slots)} x i64], ptr addrspace(1) %data, i64 %wide",
    ]
    for index in range(len(slots)):
        lines += [
            f"%slot{index} = getelementptr inbounds i64, ptr addrspace(1) %record, i64 {index}"
        ]
    for index, (type_, name) in enumerate(zip(check.operands, "abcd", strict=False)):
        stored = stored_name(type_)
        cast = "bitcast" if stored == type_.name else "trunc"
        lines += [f"%in{index} = load {stored}, ptr addrspace(1) %slot{index}"]
        lines += [f"%{name} = {cast} {stored} %in{index} to {type_.name}"]
    lines += check.code.splitlines()
    for index, type_ in enumerate(check.results):
        stored = stored_name(type_)
        cast = "bitcast" if stored == type_.name else "zext"
        lines += [f"%out{index} = {cast} {type_.name} %r{index} to {stored}"]
        lines += [
            f"store {stored} %out{index}, ptr addrspace(1) %slot{len(check.operands) + index}"
        ]
    return "\n  ".join(lines)


def module(check: Check) -> str:
    declarations = set()
    for result, name, arguments in re.findall(
        r"call (?:[a-z]+ )*? *(<.*?>|\{.*?\}|\w+) @(\S+?)\((.*)\)", check.code
    ):
        types = ", ".join(argument.rsplit(" ", 1)[0] for argument in arguments.split(", "))
        declarations.add(f"declare {result} @{name}({types})\n")
    return f"""target triple = "air64-apple-macosx14.0.0"

define void @check(ptr addrspace(1) %data, i32 %thread) {{
  {kernel(check)}
  ret void
}}

{"".join(sorted(declarations))}
!air.version = !{{!0}}
!air.kernel = !{{!1}}
!0 = !{{i32 2, i32 6, i32 0}}
!1 = !{{ptr @check, !{{}}, !{{!2, !3}}}}
!2 = !{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}}
!3 = !{{i32 1, !"air.{"threadgroup" if check.uniform else "thread"}_position_in_grid"}}
"""


class Program:
    """A check's machine code, in a folder of its own."""

    def __init__(self, airlift: Path, check: Check, folder: Path) -> None:
        self.airlift, self.check, self.folder = airlift, check, folder
        (folder / "check.ll").write_text(module(check))
        self.group = 1 if check.uniform else 64
        size = f"{self.group},1,1"
        self.command(
            "check.ll", "-o", "check.bin", "--verify", "--threadgroup", size, *check.options
        )

    def command(self, *arguments: str) -> None:
        subprocess.run([self.airlift, *arguments], cwd=self.folder, check=True, timeout=600)

    def run(self, operands: Sequence[Array], seed: int, *options: str) -> list[Array]:
        count, width = len(operands[0]), len(operands) + len(self.check.results)
        groups = -(-count // self.group)
        records = np.zeros((groups * self.group, width), np.uint64)
        records[:count, : len(operands)] = np.stack(operands, axis=1)
        records.tofile(self.folder / "records.bin")
        grid = ["--groups", f"{groups},1,1", "--threadgroup", f"{self.group},1,1"]
        errors = [f"--seed={seed}", *options]
        self.command("run", "check.json", *grid, "--buffer=0=records.bin", *errors, "-o", ".")
        records = np.fromfile(self.folder / "buffer0.bin", np.uint64).reshape(-1, width)
        return list(records[:count, len(operands) :].T)

    def measure(self, cases: int, seed: int = 1) -> Outcome:
        """Each batch meets other errors in the approximate instructions."""
        random = np.random.default_rng([seed, zlib.crc32(self.check.label.encode())])
        outcome = Outcome()

        # An exact result must not rest on our own idea of the hardware's errors.
        options = ["--vulkan-errors"] * (self.check.bound.limit == 0)
        while outcome.cases < cases:
            with np.errstate(all="ignore"):
                operands = self.check.inputs(random, min(cases - outcome.cases, BATCH))
                results = self.run(operands, int(random.integers(1, 1 << 30)), *options)
                errors = np.nan_to_num(
                    self.check.errors(operands, results).astype(float), nan=np.inf, posinf=np.inf
                )
            outcome.cases += len(errors)
            at = int(errors.argmax())
            if errors[at] > outcome.worst:
                given, got = ([hex(column[at]) for column in side] for side in (operands, results))
                outcome.worst, outcome.example = errors[at], f"{given} gave {got}"
        return outcome

    def instructions(self) -> tuple[int, int]:
        """Between the loads and the stores, nops aside: in all, and outside branches."""
        lines = [
            found
            for line in (self.folder / "check.asm").read_text().splitlines()
            if (
                found := re.fullmatch(r"\s*((?:\(\w+\) ?)*)([a-z][\w.]*)(?: .*?(?:#(\d+))?)?", line)
            )
        ]
        first_load = next(i for i, line in enumerate(lines) if re.match(r"ldg(\.a)?\.u", line[2]))
        total = common = resumes_at = 0
        for i, (flags, name, distance) in enumerate(line.groups() for line in lines):
            if i < first_load or name.startswith(("ldg", "stg", "nop", "end")):
                continue
            count = 1 + sum(map(int, re.findall(r"rpt(\d)", flags)))
            total += count
            if i >= resumes_at:
                common += count
                resumes_at = i + int(distance or 0)
        return total, common
