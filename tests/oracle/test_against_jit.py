"""The interpreter and LLVM's JIT must leave the same memory after seeded random kernels."""

import random
import re

import pytest
from oracle_support import interpret, output_of
from programs.functions import Program
from programs.stages import GROUP_SIZE, module

BUFFER = 4096
BUFFERS = 4

# Metal's functions in plain IR. T is the type and W one twice as wide; S is its suffix,
# EXTEND and SHIFT follow its signedness, and BITS is its width.
WIDEN = "%a = EXTEND T %0 to W; %b = EXTEND T %1 to W; "
NARROW = "; %r = trunc W %w to T"
DEFINITIONS = {
    "mul_hi": WIDEN + "%p = mul W %a, %b; %w = lshr W %p, BITS" + NARROW,
    "hadd": WIDEN + "%s = add W %a, %b; %w = lshr W %s, ONE" + NARROW,
    "rhadd": WIDEN + "%s = add W %a, %b; %t = add W %s, ONE; %w = lshr W %t, ONE" + NARROW,
    "abs_diff": WIDEN + "%d = sub W %a, %b; %w = call W @llvm.abs(W %d, i1 false)" + NARROW,
    "rotate": "%r = call T @llvm.fshl(T %0, T %0, T %1)",
    "floor": "%r = call T @llvm.floor(T %0)",
    "fmax": "%r = call T @llvm.maxnum(T %0, T %1)",
    "fma": "%r = call T @llvm.fma(T %0, T %1, T %2)",
    "clamp": "%l = call T @llvm.maxnum(T %0, T %1); %r = call T @llvm.minnum(T %l, T %2)",
}


def define(declaration):
    result, name, parameters = declaration.groups()
    words = name.split(".")
    if words[1] == "convert":
        body = f"%r = {'sitofp' if words[2] == 'f' else 'fptosi'} {parameters} %0 to T"
    elif words[1] == "atomic":
        operation = "u" * (words[3] in ("min", "max") and "u" in words) + words[3]
        body = f"%r = atomicrmw {operation} {parameters.split(',')[0]} %0, T %1 monotonic"
    else:
        body = DEFINITIONS[words[1]]

    bits = int(re.search(r"\d+$", name)[0])
    splat = f"splat (i{2 * bits} {{}})" if "<" in result else "{}"
    meanings = {
        "T": result,
        "W": result.replace(f"i{bits}", f"i{2 * bits}"),
        "EXTEND": "sext" if "s" in words else "zext",
        "BITS": splat.format(bits),
        "ONE": splat.format(1),
    }
    body = re.sub(r"\b[A-Z]+\b", lambda word: meanings[word[0]], body).replace("; ", "\n")
    return f"define {result} @{name}({parameters}) {{\nentry:\n{body}\nret {result} %r\n}}"


def for_host(text, data):
    """Runs the threads one after another, and prints each byte of the buffers."""
    text = re.sub(r"declare (.+) @(air\.[\w.]+)\((.*)\)", define, text)
    text = re.sub(r"(?m)^(target triple|!).*", "", text)
    buffers = ", ".join(
        f"ptr addrspace({space}) addrspacecast (ptr getelementptr (i8, ptr @data, "
        f"i64 {i * BUFFER}) to ptr addrspace({space}))"
        for i, space in enumerate([2, 1, 1, 1])
    )
    return f"""{text}
@data = global [{len(data)} x i8] c"{"".join(f"{chr(92)}{byte:02X}" for byte in data)}", align 256
@format = constant [5 x i8] c"%02x\\00"
declare i32 @printf(ptr, ...)
define i32 @main() {{
entry:
  br label %run
run:
  %thread = phi i32 [0, %entry], [%next, %run]
  call void @random({buffers}, i32 %thread, i32 %thread, i32 {GROUP_SIZE})
  %next = add i32 %thread, 1
  %more = icmp ult i32 %next, {GROUP_SIZE}
  br i1 %more, label %run, label %print
print:
  %i = phi i32 [0, %run], [%j, %print]
  %at = getelementptr i8, ptr @data, i32 %i
  %byte = load i8, ptr %at
  %word = zext i8 %byte to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %word)
  %j = add i32 %i, 1
  %again = icmp ult i32 %j, {len(data)}
  br i1 %again, label %print, label %end
end:
  ret i32 0
}}
"""


@pytest.mark.parametrize("seed", range(40))
def test_same_memory_as_the_jit(tmp_path, seed):
    text = module(Program(seed), for_a_cpu=True)
    data = random.Random(seed).randbytes(BUFFER * BUFFERS)
    ending, written = interpret(tmp_path, text, data, threads=GROUP_SIZE)
    assert ending == "ran"

    (tmp_path / "host.ll").write_text(for_host(text, data))
    actual = bytes.fromhex(output_of("lli-22", "-O0", tmp_path / "host.ll"))

    expected = bytearray(data)
    for scalar in written:
        start = scalar.argument * BUFFER + scalar.offset
        place = slice(start, start + scalar.size)
        open_bits = int.from_bytes(actual[place], "little") & scalar.unknown
        expected[place] = (scalar.bits & ~scalar.unknown | open_bits).to_bytes(
            scalar.size, "little"
        )
    assert actual == expected

    results = [scalar for scalar in written if scalar.argument == 3]
    assert results
    assert not any(scalar.unknown for scalar in results)
