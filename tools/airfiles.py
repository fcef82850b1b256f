"""Makes small AIR modules and Metal libraries, for the tests and the sweeps."""

import functools
import hashlib
import struct
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

STAGES = {"vertex": 0, "fragment": 1, "kernel": 2, "visible": 4, "mesh": 7}
HEADER_BYTES = 88


def quoted(name: str) -> str:
    """A name as textual IR spells it. Surrogate escapes stand for bytes that are not UTF-8."""
    return '"' + "".join(f"\\{byte:02X}" for byte in name.encode(errors="surrogateescape")) + '"'


def kernels(
    *names: str, add: int = 1, steps: int = 0, gain: bool = False, extra: str = "", before: str = ""
) -> str:
    """Textual IR of kernels that add `add` to each thread's word of buffer 0.

    `steps` makes them longer, `gain` multiplies by function constant 3, the uint `gain`, and
    `extra` is more instructions. `before` is what those need defined.
    """
    body = ["%x0 = load i32, ptr addrspace(1) %word"]
    for step in range(steps):
        body += [
            f"%shifted{step} = lshr i32 %x{step}, {1 + step % 13}",
            f"%mixed{step} = xor i32 %x{step}, %shifted{step}",
            f"%x{step + 1} = mul i32 %mixed{step}, {2 * step + 3}",
        ]
    body += ["%gain = load i32, ptr addrspace(2) @gain" if gain else "%gain = add i32 0, 1", extra]
    lines = "\n  ".join(body)

    text = f'target triple = "air64-apple-macosx14.0.0"\n{before}'
    for index, name in enumerate(names):
        text += f"""
define void @{quoted(name)}(ptr addrspace(1) %data, i32 %id) {{
  %index = zext i32 %id to i64
  %word = getelementptr i32, ptr addrspace(1) %data, i64 %index
  {lines}
  %scaled = mul i32 %x{steps}, %gain
  %sum = add i32 %scaled, {add}
  store i32 %sum, ptr addrspace(1) %word
  ret void
}}
!{10 + index} = !{{ptr @{quoted(name)}, !{{}}, !{{!1, !2}}}}
"""
    text += f"""
!air.kernel = !{{{", ".join(f"!{10 + index}" for index in range(len(names)))}}}
!air.version = !{{!0}}
!0 = !{{i32 2, i32 6, i32 0}}
!1 = !{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write",
       !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4,
       !"air.arg_type_name", !"uint", !"air.arg_name", !"data"}}
!2 = !{{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint",
       !"air.arg_name", !"id"}}
"""
    return text + GAIN if gain else text


GAIN = """
@gain = internal addrspace(2) global i32 undef
@gain.MTL_FC_INIT_3_j = internal addrspace(2) externally_initialized constant i32 undef,
   section "air.fc_initializer"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
   [{ i32, ptr, ptr } { i32 65535, ptr @initialise, ptr null }]
define internal void @initialise() section "air.static_init" {
  %value = load i32, ptr addrspace(2) @gain.MTL_FC_INIT_3_j
  store i32 %value, ptr addrspace(2) @gain
  ret void
}
!air.function_constants = !{!3}
!3 = !{ptr addrspace(2) @gain.MTL_FC_INIT_3_j, !"uint", !"gain", i32 3, i1 true}
"""


def refused(*names: str) -> str:
    """Kernels that airlift refuses with the code `intrinsic`."""
    declaration = "declare void @air.no_such_thing()\n"
    return kernels(*names, extra="call void @air.no_such_thing()", before=declaration)


@functools.cache
def bitcode(text: str) -> bytes:
    """Bitcode without a wrapper, which LLVM writes for Apple's triples."""
    command = ["llvm-as-22", "--disable-verify", "-o", "-"]
    data = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    magic, _, offset, size = struct.unpack_from("<4I", data)
    return data[offset : offset + size] if magic == 0x0B17C0DE else data


def wrapped(text: str) -> bytes:
    """A module as Apple's compiler writes it: in a wrapper, and padded."""
    code = bitcode(text)
    module = struct.pack("<5I", 0x0B17C0DE, 0, 20, len(code), 0xFFFFFFFF) + code
    return module + bytes(-len(module) % 16)


def tag(name: str, value: bytes) -> bytes:
    return name.encode() + struct.pack("<H", len(value)) + value


@dataclass
class Function:
    name: str
    module: bytes
    stage: str = "kernel"
    more_tags: bytes = b""


def function(name: str, add: int = 1, steps: int = 0, gain: bool = False) -> Function:
    return Function(name, wrapped(kernels(name, add=add, steps=steps, gain=gain)))


def refused_function(name: str) -> Function:
    return Function(name, wrapped(refused(name)))


def library(functions: Sequence[Function], old: bool = False) -> bytes:
    """A .metallib. An `old` one gives no sizes, and has a stray byte after each module."""
    groups, modules = bytearray(), bytearray()
    for each in functions:
        tags = tag("NAME", each.name.encode(errors="surrogateescape") + b"\0") + each.more_tags
        tags += tag("TYPE", bytes([STAGES[each.stage]]))
        tags += tag("HASH", hashlib.sha256(each.module).digest())
        tags += tag("OFFT", struct.pack("<3Q", 0, 0, len(modules)))
        tags += b"" if old else tag("MDSZ", struct.pack("<Q", len(each.module)))
        groups += struct.pack("<I", len(tags) + 8) + tags + b"ENDT"
        modules += each.module + bytes(old)

    start = HEADER_BYTES + 4 + len(groups)
    header = b"MTLB" + struct.pack("<3H2B2H", 0x8001, 2, 7, 0, 0x81, 14, 0)
    sections = [HEADER_BYTES, len(groups), start, 0, start, 0, start, len(modules)]
    header += struct.pack("<9Q", start + len(modules), *sections)
    return header + struct.pack("<I", len(functions)) + groups + modules


def fat(*slices: bytes) -> bytes:
    offset, records = 8 + 20 * len(slices), b""
    for each in slices:
        cpu_type = 0x01000017 if each.startswith(b"MTLB") else 0x01000013
        records += struct.pack(">5I", cpu_type, 0, offset, len(each), 0)
        offset += len(each)
    return struct.pack(">2I", 0xCBFEBABE, len(slices)) + records + b"".join(slices)


def stored_hashes(data: bytes) -> Iterator[tuple[int, slice]]:
    """For each function of a sound library: where its hash is, and where its module."""
    position, _, _, _, _, _, start, _ = struct.unpack_from("<8Q", data, 24)
    (count,) = struct.unpack_from("<I", data, position)
    position += 4
    for _ in range(count):
        position += 4
        values = {}
        while (name := data[position : position + 4]) != b"ENDT":
            values[name] = position + 6
            position += 6 + struct.unpack_from("<H", data, position + 4)[0]
        position += 4
        first = start + struct.unpack_from("<Q", data, values[b"OFFT"] + 16)[0]
        size = (sum(struct.unpack_from("<2I", data, first + 8)) + 15) // 16 * 16
        if b"MDSZ" in values:
            (size,) = struct.unpack_from("<Q", data, values[b"MDSZ"])
        yield values[b"HASH"], slice(first, first + size)
