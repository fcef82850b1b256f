"""LLVM's integer, vector and aggregate instructions, against Python's arithmetic."""

import operator

import pytest
from kernel_source import Kernel, module, signed

WIDTHS = [1, 4, 8, 16, 24, 32, 33, 64]

BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
COMPARISONS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def resize(result, value, source, target, extension="zext"):
    opcode = "trunc" if target < source else extension if target > source else "bitcast"
    return f"%{result} = {opcode} i{source} %{value} to i{target}\n"


@pytest.mark.parametrize("bits", WIDTHS)
def test_every_operation_at_a_width(airlift, tmp_path, bits):
    """Each result is sign-extended and mixed into one hash."""
    mask, kind = (1 << bits) - 1, f"i{bits}"
    steps = [
        (f"{name} {kind} %a, %b", bits, lambda a, b, f=f: f(a, b)) for name, f in BINARY.items()
    ]
    steps += [
        (f"shl {kind} %a, %count", bits, lambda a, b: a << b % bits),
        (f"lshr {kind} %a, %count", bits, lambda a, b: a >> b % bits),
        (f"ashr {kind} %a, %count", bits, lambda a, b: signed(a, bits) >> b % bits),
        (f"icmp eq {kind} %a, %b", 1, operator.eq),
        (f"icmp ne {kind} %a, %b", 1, operator.ne),
    ]
    for name, f in COMPARISONS.items():
        steps.append((f"icmp u{name} {kind} %a, %b", 1, f))
        steps.append(
            (
                f"icmp s{name} {kind} %a, %b",
                1,
                lambda a, b, f=f: f(signed(a, bits), signed(b, bits)),
            )
        )

    body = """%xw = zext i32 %x to i64
              %yw = zext i32 %y to i64
              %aw = mul i64 %xw, 4294967311
              %bw = mul i64 %yw, 8589934609
              %h0 = add i64 0, 0
    """
    body += resize("a", "aw", 64, bits) + resize("b", "bw", 64, bits)
    body += f"%count = urem {kind} %b, {bits}\n"
    for i, (text, width, _) in enumerate(steps):
        body += f"%v{i} = {text}\n" + resize(f"w{i}", f"v{i}", width, 64, "sext")
        body += f"%m{i} = mul i64 %h{i}, 31\n%h{i + 1} = add i64 %m{i}, %w{i}\n"
    body += f"""%high = lshr i64 %h{len(steps)}, 32
                %both = xor i64 %high, %h{len(steps)}
                %r = trunc i64 %both to i32"""

    def expected(thread):
        a, b, total = thread.x * 4294967311 & mask, thread.y * 8589934609 & mask, 0
        for _, width, f in steps:
            total = (total * 31 + signed(f(a, b), width)) % (1 << 64)
        return total ^ total >> 32

    kernel = Kernel(airlift, tmp_path, module(body))
    kernel.check(expected)
    kernel.qualify()


def byte(value, index):
    return value >> 8 * index & 0xFF


CASES = {
    "booleans cast to an integer": (
        """%bytes = bitcast i32 %x to <4 x i8>
           %signs = icmp slt <4 x i8> %bytes, zeroinitializer
           %bits = bitcast <4 x i1> %signs to i4
           %r = zext i4 %bits to i32""",
        lambda t: sum((byte(t.x, i) >> 7) << i for i in range(4)),
    ),
    "an integer cast to booleans": (
        """%bits = trunc i32 %x to i4
           %flags = bitcast i4 %bits to <4 x i1>
           %bytes = sext <4 x i1> %flags to <4 x i8>
           %r = bitcast <4 x i8> %bytes to i32""",
        lambda t: sum(0xFF << 8 * i for i in range(4) if t.x >> i & 1),
    ),
    "casts that regroup lanes": (
        """%one = insertelement <2 x i32> poison, i32 %x, i32 0
           %two = insertelement <2 x i32> %one, i32 %y, i32 1
           %long = bitcast <2 x i32> %two to i64
           %cut = trunc i64 %long to i48
           %shorts = bitcast i48 %cut to <3 x i16>
           %whole = bitcast <3 x i16> %shorts to i48
           %odd = bitcast i48 %whole to <2 x i24>
           %second = extractelement <2 x i24> %odd, i32 1
           %r = zext i24 %second to i32""",
        lambda t: (t.y << 32 | t.x) >> 24 & 0xFFFFFF,
    ),
    "elements at variable indices": (
        """%bytes = bitcast i32 %x to <4 x i8>
           %from = and i32 %y, 3
           %to = and i32 %id, 3
           %picked = extractelement <4 x i8> %bytes, i32 %from
           %placed = insertelement <4 x i8> zeroinitializer, i8 %picked, i32 %to
           %r = bitcast <4 x i8> %placed to i32""",
        lambda t: byte(t.x, t.y & 3) << 8 * (t.id & 3),
    ),
    "a shuffle of two vectors": (
        """%a = bitcast i32 %x to <4 x i8>
           %b = bitcast i32 %y to <4 x i8>
           %s = shufflevector <4 x i8> %a, <4 x i8> %b, <4 x i32> <i32 7, i32 0, i32 4, i32 2>
           %r = bitcast <4 x i8> %s to i32""",
        lambda t: byte(t.y, 3) | byte(t.x, 0) << 8 | byte(t.y, 0) << 16 | byte(t.x, 2) << 24,
    ),
    "nested aggregates": (
        """%a = insertvalue {i8, [2 x {i32, i32}]} zeroinitializer, i32 %x, 1, 1, 0
           %b = insertvalue {i8, [2 x {i32, i32}]} zeroinitializer, i32 %y, 1, 1, 1
           %odd = trunc i32 %id to i1
           %c = select i1 %odd, {i8, [2 x {i32, i32}]} %a, {i8, [2 x {i32, i32}]} %b
           %pair = extractvalue {i8, [2 x {i32, i32}]} %c, 1, 1
           %first = extractvalue {i32, i32} %pair, 0
           %second = extractvalue {i32, i32} %pair, 1
           %r = sub i32 %first, %second""",
        lambda t: t.x if t.id & 1 else -t.y,
    ),
    "a frozen undef has one value": (
        """%any = freeze i32 undef
           %more = add i32 %any, %x
           %r = sub i32 %more, %any""",
        lambda t: t.x,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_vectors_and_aggregates(airlift, tmp_path, name):
    body, expected = CASES[name]
    Kernel(airlift, tmp_path, module(body)).check(expected)
