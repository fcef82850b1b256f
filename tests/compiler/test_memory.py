"""Pointers, loads and stores in every address space."""

import struct

import pytest
from kernel_source import BYTES, INPUT, THREADS, Kernel, module

TOP = """
@words = addrspace(2) constant [4 x i32] [i32 11, i32 22, i32 33, i32 44]
@others = addrspace(2) constant [4 x i32] [i32 5, i32 6, i32 7, i32 8]
@records = addrspace(2) constant [2 x {i8, <3 x half>, i16}] [
  {i8, <3 x half>, i16} {i8 1, <3 x half> <half 1.0, half 2.0, half 3.0>, i16 400},
  {i8, <3 x half>, i16} {i8 9, <3 x half> zeroinitializer, i16 500}]
@tile = addrspace(3) global [96 x i32] undef
declare void @air.wg.barrier(i32, i32)
declare void @llvm.memcpy.p0.p1.i32(ptr, p1, i32, i1)
declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)
declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
"""


def word_at(data, offset, size=4):
    return int.from_bytes(data[offset : offset + size], "little")


def moved(thread):
    data = bytearray(BYTES[:32])
    data[thread.x % 8 : thread.x % 8 + thread.id % 20] = data[4 : 4 + thread.id % 20]
    return word_at(data, 8)


CASES = {
    "a member after a three-lane vector": (
        """%at = getelementptr {<3 x float>, i32}, p1 %in, i32 1, i32 1
           %r = load i32, p1 %at""",
        lambda t: INPUT[12],
    ),
    "a pointer that leaves its buffer and comes back": (
        """%before = getelementptr i32, p1 %x.at, i64 -1000
           %far = add i32 %lane, 1000
           %at = getelementptr i32, p1 %before, i32 %far
           %r = load i32, p1 %at""",
        lambda t: INPUT[t.id + t.lane],
    ),
    "neighbours whose shared index is negative": (
        """%i = sub i32 %id, 2
           %row = getelementptr i32, p1 %in, i32 %i
           %a.at = getelementptr i32, p1 %row, i32 3
           %b.at = getelementptr i32, p1 %row, i32 9
           %a = load i32, p1 %a.at
           %b = load i32, p1 %b.at
           %r = sub i32 %a, %b""",
        lambda t: INPUT[t.id + 1] - INPUT[t.id + 7],
    ),
    "a select of two buffers": (
        """%odd = trunc i32 %x to i1
           %base = select i1 %odd, p2 %fixed, p2 getelementptr (i32, p2 @words, i32 1)
           %at = getelementptr i32, p2 %base, i32 2
           %r = load i32, p2 %at""",
        lambda t: INPUT[2] if t.x & 1 else 44,
    ),
    "a loop-carried pointer that starts as null": (
        """br label %loop
         loop:
           %last = phi p1 [null, %entry], [%p, %loop]
           %p = phi p1 [%in, %entry], [%next, %loop]
           %next = getelementptr i32, p1 %p, i32 1
           %more = icmp ult p1 %p, %x.at
           br i1 %more, label %loop, label %done
         done:
           %none = icmp eq p1 %last, null
           %at = select i1 %none, p1 %y.at, p1 %last
           %r = load i32, p1 %at""",
        lambda t: INPUT[t.id - 1] if t.id else t.y,
    ),
    "the first byte of threadgroup memory is not null": (
        """%odd = trunc i32 %x to i1
           %p = select i1 %odd, p3 @tile, p3 null
           %none = icmp eq p3 %p, null
           %r = zext i1 %none to i32""",
        lambda t: 1 - t.x % 2,
    ),
    "pointers in memory": (
        """%list = alloca [2 x p1]
           %second = getelementptr p1, ptr %list, i32 1
           store p1 %x.at, ptr %list
           store p1 %y.at, ptr %second
           %i = and i32 %x, 1
           %slot = getelementptr p1, ptr %list, i32 %i
           %at = load p1, ptr %slot
           %r = load i32, p1 %at""",
        lambda t: t.y if t.x & 1 else t.x,
    ),
    "pointers through integers": (
        """%address = ptrtoint p1 %y.at to i64
           %lower = sub i64 %address, 8
           %at = inttoptr i64 %lower to p1
           %r = load i32, p1 %at""",
        lambda t: INPUT[t.id + THREADS - 2],
    ),
    **{
        f"an unaligned {kind} from {name}": (
            f"""%i = and i32 %id, 31
                %at = getelementptr i8, {space} %{name}, i32 %i
                %v = load {kind}, {space} %at, align 1
                %r = {cast} {kind} %v to i32""",
            lambda t, size=size: word_at(BYTES, t.id % 32, size),
        )
        for name, space in [("in", "p1"), ("loose", "p2")]
        for kind, cast, size in [("i8", "zext", 1), ("i16", "zext", 2), ("i64", "trunc", 4)]
    },
    "bytes of a constant reference": (
        """%i = and i32 %x, 63
           %at = getelementptr [64 x i8], p2 %fixed, i32 0, i32 %i
           %v = load i8, p2 %at
           %r = zext i8 %v to i32""",
        lambda t: BYTES[t.x % 64],
    ),
    "a constant index past a constant reference": (
        """%at = getelementptr i32, p2 %fixed, i32 100
           %r = load i32, p2 %at""",
        lambda t: INPUT[100],
    ),
    "a struct that ends in an array of any length": (
        """%at = getelementptr {i32, [1 x i32]}, p2 %fixed, i32 0, i32 1, i32 %id
           %r = load i32, p2 %at""",
        lambda t: INPUT[t.id + 1],
    ),
    "small stores leave their neighbours": (
        """store i32 %x, p1 %r.at
           %second = getelementptr i8, p1 %r.at, i32 1
           %y8 = trunc i32 %y to i8
           store i8 %y8, p1 %second
           %third = getelementptr i8, p1 %r.at, i32 2
           store volatile i8 7, p1 %third
           %r = load volatile i32, p1 %r.at""",
        lambda t: t.x & 0xFF0000FF | (t.y & 0xFF) << 8 | 7 << 16,
    ),
    "tables": (
        """%odd = trunc i32 %x to i1
           %table = select i1 %odd, p2 @words, p2 @others
           %i = and i32 %y, 3
           %a.at = getelementptr i32, p2 %table, i32 %i
           %a = load i32, p2 %a.at
           %j = and i32 %id, 1
           %b.at = getelementptr [2 x {i8, <3 x half>, i16}], p2 @records, i32 0, i32 %j, i32 2
           %b = load i16, p2 %b.at
           %wide = zext i16 %b to i32
           %r = add i32 %a, %wide""",
        lambda t: ([5, 6, 7, 8], [11, 22, 33, 44])[t.x & 1][t.y & 3] + [400, 500][t.id & 1],
    ),
    "static and argument threadgroup memory": (
        """%a.at = getelementptr i32, p3 @tile, i32 %local
           %b.at = getelementptr i32, p3 %shared, i32 %local
           store i32 %x, p3 %a.at
           store i32 %y, p3 %b.at
           call void @air.wg.barrier(i32 2, i32 1)
           %other = sub i32 95, %local
           %c.at = getelementptr i32, p3 @tile, i32 %other
           %d.at = getelementptr i32, p3 %shared, i32 %other
           %c = load i32, p3 %c.at
           %d = load i32, p3 %d.at
           %r = sub i32 %c, %d""",
        lambda t: INPUT[95 - t.id] - INPUT[THREADS + 95 - t.id],
    ),
    "memset and memcpy of any length": (
        """%bytes = alloca [400 x i8], align 4
           call void @llvm.memset.p0.i32(ptr align 4 %bytes, i8 90, i32 399, i1 false)
           call void @llvm.memcpy.p0.p1.i32(ptr align 4 %bytes, p1 align 4 %in, i32 %id, i1 false)
           %at = getelementptr i8, ptr %bytes, i32 %lane
           %r = load i32, ptr %at, align 1""",
        lambda t: word_at(BYTES[: t.id] + b"Z" * 40, t.lane),
    ),
    "memmove in both directions": (
        """%bytes = alloca [32 x i8], align 4
           call void @llvm.memcpy.p0.p1.i32(ptr align 4 %bytes, p1 align 4 %in, i32 31, i1 false)
           %shift = and i32 %x, 7
           %count = urem i32 %id, 20
           %to = getelementptr i8, ptr %bytes, i32 %shift
           %from = getelementptr i8, ptr %bytes, i32 4
           call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %from, i32 %count, i1 false)
           %at = getelementptr i8, ptr %bytes, i32 8
           %r = load i32, ptr %at""",
        moved,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_memory(airlift, tmp_path, name):
    body, expected = CASES[name]
    Kernel(airlift, tmp_path, module(body, TOP)).check(expected)


def test_volatile_accesses_are_each_made(airlift, tmp_path):
    body = """%unused = load volatile i32, p1 %x.at
              store volatile i32 1, p1 %r.at
              store volatile i32 2, p1 %r.at
              %r = load volatile i32, p1 %r.at"""
    kernel = Kernel(airlift, tmp_path, module(body))
    kernel.check(lambda t: 2)
    assert kernel.assembly.count("stg") == 3


def test_an_array_that_unrolling_indexes_stays_in_registers(airlift, tmp_path):
    body = """%array = alloca [8 x i32]
              br label %fill
            fill:
              %i = phi i32 [0, %entry], [%next, %fill]
              %at = getelementptr i32, ptr %array, i32 %i
              %value = mul i32 %x, %i
              store i32 %value, ptr %at
              %next = add i32 %i, 1
              %more = icmp ult i32 %next, 8
              br i1 %more, label %fill, label %done
            done:
              %fifth = getelementptr i32, ptr %array, i32 5
              %r = load i32, ptr %fifth"""
    kernel = Kernel(airlift, tmp_path, module(body))
    kernel.check(lambda t: 5 * t.x)
    assert kernel.description["stats"]["spills"] == 0


def float_bits(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


ATOMICS = {
    "add.u": sum(INPUT[:THREADS]),
    "sub.s": -sum(INPUT[:THREADS]),
    "max.u": 0xFFFFFFFF,
    "max.s": 0x7FFFFFFF,
    "min.s": 0x80000000,
    "or.u": 0xFFFFFFFF,
}


@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize("operation", [*ATOMICS, "float", "cmpxchg"])
def test_atomics(airlift, tmp_path, space, operation):
    pointer = "p1" if space == "global" else "p3"
    name, rest = f"@air.atomic.{space}", "i32 0, i32 2, i1 true"
    top = f"""{TOP}
        declare i32 {name}.load.i32({pointer}, i32, i32, i1)
        declare void {name}.store.i32({pointer}, i32, i32, i32, i1)
        declare float {name}.add.f32({pointer}, float, i32, i32, i1)
        declare i32 {name}.cmpxchg.weak.i32({pointer}, ptr, i32, i32, i32, i32, i1)
    """ + "".join(f"declare i32 {name}.{op}.i32({pointer}, i32, i32, i32, i1)\n" for op in ATOMICS)
    update, expected = {
        "float": (f"call float {name}.add.f32({pointer} %p, float 0.5, {rest})", float_bits(48)),
        "cmpxchg": (
            f"""%seen = alloca i32
                store i32 0, ptr %seen
                br label %retry
              retry:
                %guess = load i32, ptr %seen
                %sum = add i32 %guess, %x
                %old = call i32 {name}.cmpxchg.weak.i32({pointer} %p, ptr %seen, i32 %sum,
                    i32 0, {rest})
                %won = icmp eq i32 %old, %guess
                br i1 %won, label %done, label %retry
              done:""",
            ATOMICS["add.u"],
        ),
    }.get(operation) or (
        f"call i32 {name}.{operation}.i32({pointer} %p, i32 %x, {rest})",
        ATOMICS[operation],
    )
    memory = "%out" if space == "global" else "%shared"
    body = f"""%p = getelementptr i32, {pointer} {memory}, i32 200
               call void {name}.store.i32({pointer} %p, i32 0, {rest})
               call void @air.wg.barrier(i32 3, i32 1)
               {update}
               call void @air.wg.barrier(i32 3, i32 1)
               %r = call i32 {name}.load.i32({pointer} %p, {rest})"""
    Kernel(airlift, tmp_path, module(body, top)).check(lambda t: expected)
