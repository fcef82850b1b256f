"""Wraps a few lines of LLVM IR in a kernel, runs it, and gives back what it computed.

A body has these values, and leaves its result in `%r`, an i32:

    %x, %y            two words of input, different in each thread
    %in, %out         device buffers; %r goes to out[%id]
    %fixed, %loose    the input again, as `constant T &` of 64 bytes and as `constant T *`
    %shared           1 KiB of threadgroup memory
    %id, %local, %lane
"""

import json
import random
import re
import struct
from dataclasses import dataclass

THREADS = 96
WORDS = 4 * THREADS
MASK = 0xFFFFFFFF
EDGES = [0, 1, 2, 31, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF, 0x7FFFFFFF, 0x80000000, MASK]
INPUT = EDGES + random.Random(1).choices(range(1 << 32), k=WORDS - len(EDGES))
BYTES = struct.pack(f"<{WORDS}I", *INPUT)


def buffer(position, index, access, space, name, size=""):
    return (
        f'i32 {position}, !"air.buffer", {size}!"air.location_index", i32 {index}, i32 1, '
        f'!"air.{access}", !"air.address_space", i32 {space}, !"air.arg_type_size", i32 4, '
        f'!"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", '
        f'!"air.arg_name", !"{name}"'
    )


def module(body, top="", builtins=(), attributes="", constants=()):
    """`builtins` are (kind, type, name); `constants` are (global, type name, name, index)."""
    builtins = [
        ("thread_position_in_grid", "i32", "id"),
        ("thread_index_in_threadgroup", "i32", "local"),
        ("thread_index_in_simdgroup", "i32", "lane"),
        *builtins,
    ]
    arguments = [
        buffer(0, 0, "read_write", 1, "in"),
        buffer(1, 1, "read_write", 1, "out"),
        buffer(2, 2, "read", 2, "fixed", '!"air.buffer_size", i32 64, '),
        buffer(3, 3, "read", 2, "loose"),
        buffer(4, 0, "read_write", 3, "shared"),
        *(f'i32 {5 + i}, !"air.{kind}"' for i, (kind, _, _) in enumerate(builtins)),
    ]
    declared = ", ".join(
        f'!{{ptr addrspace(2) @{variable}, !"{type_name}", !"{name}", i32 {index}, i1 false}}'
        for variable, type_name, name, index in constants
    )
    numbered = re.findall(r"!\{.*?\}", declared)
    text = f"""target triple = "air64-apple-macosx14.0.0"
{top}
define void @k(p1 %in, p1 %out, p2 %fixed, p2 %loose, p3 %shared,
               {", ".join(f"{type_name} %{name}" for _, type_name, name in builtins)}) {{
entry:
  %x.at = getelementptr i32, p1 %in, i32 %id
  %x = load i32, p1 %x.at
  %y.at = getelementptr i32, p1 %x.at, i32 {THREADS}
  %y = load i32, p1 %y.at
  %r.at = getelementptr i32, p1 %out, i32 %id
{body}
  store i32 %r, p1 %r.at
  ret void
}}
!air.version = !{{!0}}
!air.kernel = !{{!1}}
!air.function_constants = !{{{", ".join(f"!{10 + i}" for i in range(len(numbered)))}}}
!0 = !{{i32 2, i32 6, i32 0}}
!1 = !{{ptr @k, !{{}}, !{{{", ".join(f"!{{{each}}}" for each in arguments)}}}{attributes}}}
"""
    text += "".join(f"!{10 + i} = {node}\n" for i, node in enumerate(numbered))
    return re.sub(r"(?<![.\w])p([1-7])\b", r"ptr addrspace(\1)", text)


def signed(value, bits=32):
    value &= (1 << bits) - 1
    return value - (value >> (bits - 1) << bits)


@dataclass
class Thread:
    id: int

    @property
    def x(self):
        return INPUT[self.id]

    @property
    def y(self):
        return INPUT[self.id + THREADS]

    @property
    def lane(self):
        return self.id % 32

    def group(self, width=32, active=lambda thread: True, count=THREADS):
        first = self.id - self.id % width
        return [Thread(i) for i in range(first, min(first + width, count)) if active(Thread(i))]


class Kernel:
    """A module, compiled with --verify."""

    def __init__(self, airlift, folder, text, *options):
        self.airlift, self.folder, self.options = airlift, folder, options
        self.source = folder / "k.ll"
        self.source.write_text(text)
        airlift("compile", self.source, "-o", folder / "k.bin", "--verify", *options)
        self.description = json.loads((folder / "k.json").read_text())
        self.assembly = (folder / "k.asm").read_text()

    def run(self, *options, count=THREADS, buffer=1):
        """One threadgroup, unless the options say otherwise. Returns a buffer's words."""
        (self.folder / "in.bin").write_bytes(BYTES)
        (self.folder / "zeros.bin").write_bytes(bytes(4 * WORDS))
        grid = [] if "--threadgroup" in options else ["--groups", 1, "--threadgroup", count]
        files = enumerate(["in.bin", "zeros.bin", "in.bin", "in.bin"])
        self.airlift(
            *["run", self.folder / "k.json", "-o", self.folder / "ran", *grid, *options],
            *[word for i, name in files for word in ("--buffer", f"{i}={self.folder / name}")],
            *["--threadgroup-memory", "0=1024"],
        )
        data = (self.folder / f"ran/buffer{buffer}.bin").read_bytes()
        return list(struct.unpack(f"<{WORDS}I", data))

    def check(self, expected, *options, count=THREADS):
        wanted = [expected(Thread(i)) & MASK for i in range(count)]
        assert self.run(*options, count=count)[:count] == wanted

    def qualify(self):
        self.airlift("qualify", self.source, "--require-pass", *self.options)
