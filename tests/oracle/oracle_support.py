"""Small modules for the oracle's tests, and the programs that run them."""

import json
import re
import subprocess
from typing import NamedTuple

from project import AIRLIFT

PROGRAMS = AIRLIFT.parent / "tests" / "oracle"
OUT = 1


def finish(text):
    """Declares what is called, and spells out `p1` as `ptr addrspace(1)`."""
    calls = re.findall(r"call (?:fast )?(.+?) @((?:air|llvm)\.[\w.]+)\((.*)\)", text)
    for name, (result, arguments) in {name: (r, a) for r, name, a in calls}.items():
        arguments = re.sub(r"> <[^>]*>", "> x", arguments)
        types = [argument.rsplit(" ", 1)[0] for argument in arguments.split(", ") if argument]
        text += f"declare {result} @{name}({', '.join(types)})\n"
    text = re.sub(r"(?<![.\w])p([1-3])\b", r"ptr addrspace(\1)", text)
    version = "!air.version = !{!0}\n!0 = !{i32 2, i32 6, i32 0}\n"
    return f'target triple = "air64-apple-macosx14.0.0"\n{text}{version}'


def buffer(position, access, name):
    return (
        f'!{{i32 {position}, !"air.buffer", !"air.location_index", i32 {position}, i32 1, '
        f'!"air.{access}", !"air.arg_name", !"{name}"}}'
    )


def kernel(body, top="", kind="i32"):
    """Has the buffers %in, %out and %args, @shared, %id and %local. %x, %y and %z are a
    thread's elements of %in, and %at is its word of %out. `%r` is stored there if it exists.
    """
    store = f"store {kind} %r, p1 %at" if "%r =" in body else ""
    return finish(f"""
@shared = internal addrspace(3) global [1024 x i32] undef
{top}
define void @k(p1 %in, p1 %out, p2 %args, i32 %id, i32 %local) {{
entry:
  %x.at = getelementptr [3 x {kind}], p1 %in, i32 %id, i32 0
  %y.at = getelementptr [3 x {kind}], p1 %in, i32 %id, i32 1
  %z.at = getelementptr [3 x {kind}], p1 %in, i32 %id, i32 2
  %x = load {kind}, p1 %x.at
  %y = load {kind}, p1 %y.at
  %z = load {kind}, p1 %z.at
  %at = getelementptr i32, p1 %out, i32 %id
  %own = getelementptr i32, p3 @shared, i32 %local
{body.replace("; ", chr(10))}
  {store}
  ret void
}}
!air.kernel = !{{!1}}
!1 = !{{ptr @k, !{{}}, !{{{buffer(0, "read", "in")}, {buffer(1, "read_write", "out")},
  {buffer(2, "read", "args")}, !{{i32 3, !"air.thread_position_in_grid"}},
  !{{i32 4, !"air.thread_index_in_threadgroup"}}}}}}
""")


class Written(NamedTuple):
    argument: int
    offset: int
    size: int
    bits: int
    unknown: int
    error: float


def output_of(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def interpret(folder, text, data=bytes(1), groups=1, threads=64):
    """Returns how the run ended, and what it wrote."""
    (folder / "k.ll").write_text(text)
    (folder / "data").write_bytes(data)
    ending, *lines = output_of(
        PROGRAMS / "interpret", folder / "k.ll", folder / "data", groups, threads
    ).splitlines()
    rows = (line.split() for line in lines)
    return ending, [Written(*map(int, row[:-1]), float(row[-1])) for row in rows]


def impostor(folder, original, other, *options):
    """The verdict on `other`'s binary as one of `original`."""
    (folder / "original.ll").write_text(original)
    (folder / "other.ll").write_text(other)
    files = [folder / name for name in ("original.ll", "other.ll", "replay")]
    return json.loads(output_of(PROGRAMS / "impostor", *files, *options))
