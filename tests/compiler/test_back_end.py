"""The back end's promises: whole round trips, the same bytes, and every chip."""

import json
import math
import re
import signal
import struct
import subprocess

import pytest
from kernel_source import MASK, Kernel, module

STIR = """%m{i} = mul i32 %v{i}, 1664525
          %s{i} = lshr i32 %m{i}, 7
          %v{j} = xor i32 %m{i}, %s{i}
"""


def stirred(value, rounds):
    for _ in range(rounds):
        value = value * 1664525 & MASK
        value ^= value >> 7
    return value


@pytest.mark.release
def test_more_instructions_than_16_bits_can_count(airlift, tmp_path):
    rounds = 14000
    body = "%v0 = add i32 %x, 0\n" + "".join(STIR.format(i=i, j=i + 1) for i in range(rounds))
    kernel = Kernel(airlift, tmp_path, module(body + f"%r = add i32 %v{rounds}, 0"))

    encoded = kernel.description["stats"]["code_bytes"] // 8
    assert kernel.description["stats"]["instructions"] >= encoded > 65536
    assert kernel.assembly.count("xor.b") == rounds
    assert kernel.assembly.rstrip().endswith("end")
    kernel.check(lambda t: stirred(t.x, rounds), count=4)


def test_spilled_values_come_back(airlift, tmp_path):
    count = 260
    body = "%v0 = add i32 %x, 0\n"
    for i in range(count):
        body += f"""%i{i} = and i32 %v{i}, 255
                    %q{i} = getelementptr i32, p1 %in, i32 %i{i}
                    %w{i} = load i32, p1 %q{i}
                    %v{i + 1} = add i32 %w{i}, %v{i}
        """
    body += f"%t{count} = add i32 %v{count}, 0\n"
    for i in reversed(range(count)):
        body += f"%h{i} = lshr i32 %t{i + 1}, 1\n%t{i} = add i32 %h{i}, %v{i}\n"
    kernel = Kernel(airlift, tmp_path, module(body + "%r = add i32 %t0, 0"))

    assert kernel.description["stats"]["spills"] > 0
    kernel.qualify()


def test_calls_to_a_large_function_share_one_copy(airlift, tmp_path):
    rounds, calls = 100, 30
    top = "define i32 @stir(i32 %v0) {\n"
    top += "".join(STIR.format(i=i, j=i + 1) for i in range(rounds)) + f"ret i32 %v{rounds}\n}}"
    body = "%c0 = add i32 %x, 0\n"
    body += "".join(f"%c{i + 1} = call i32 @stir(i32 %c{i})\n" for i in range(calls))
    body += f"""%odd = trunc i32 %y to i1
                br i1 %odd, label %more, label %done
              more:
                %last = call i32 @stir(i32 %c7)
                br label %done
              done:
                %extra = phi i32 [%last, %more], [%c2, %entry]
                %r = xor i32 %c{calls}, %extra"""
    kernel = Kernel(airlift, tmp_path, module(body, top))

    assert kernel.assembly.count("shr.b") < 2 * rounds
    kernel.check(
        lambda t: stirred(t.x, rounds * calls) ^ stirred(t.x, rounds * (8 if t.y & 1 else 2)),
        count=8,
    )


def test_a_loop_with_no_way_out_on_a_path_that_is_not_taken(airlift, tmp_path):
    body = """%stuck = icmp eq i32 %x, 12345
              br i1 %stuck, label %spin, label %done
            spin:
              store volatile i32 1, p1 %r.at
              br label %spin
            done:
              %r = add i32 %x, 1"""
    Kernel(airlift, tmp_path, module(body)).check(lambda t: t.x + 1)


def test_a_64_bit_value_made_of_loop_phis(airlift, tmp_path):
    body = """%start = zext i32 %x to i64
              br label %loop
            loop:
              %sum = phi i64 [0, %entry], [%next, %loop]
              %at = getelementptr i8, p1 null, i64 %sum
              %next = add i64 %sum, %start
              %more = icmp ult i64 %next, 4294967296
              %moves = icmp ugt i32 %x, 1000000000
              %again = and i1 %more, %moves
              br i1 %again, label %loop, label %done
            done:
              %bits = ptrtoint p1 %at to i64
              %r = trunc i64 %bits to i32"""
    kernel = Kernel(airlift, tmp_path, module(body))
    kernel.check(lambda t: (MASK // t.x) * t.x if t.x > 1000000000 else 0)


def test_every_chip_runs_the_same_kernel(airlift, tmp_path):
    body = """%at = getelementptr i32, p2 %fixed, i32 3
              %factor = load i32, p2 %at
              %product = mul i32 %x, %factor
              %r = add i32 %product, 305419896"""
    names = {line.split()[0] for line in airlift("chips").stdout.splitlines() if "0x" in line}
    assert {"a730", "a740", "a750"} <= names

    for name in sorted(names):
        kernel = Kernel(airlift, tmp_path, module(body), "--chip", name)
        kernel.check(lambda t: t.x * 31 + 0x12345678)


def test_mesas_environment_changes_nothing(airlift, tmp_path):
    body = """%at = getelementptr i32, p2 %fixed, i32 3
              %factor = load i32, p2 %at
              %square = mul i32 %factor, %factor
              %r = add i32 %x, %square"""
    (tmp_path / "k.ll").write_text(module(body))
    hostile = {
        "IR3_SHADER_DEBUG": "nopreamble,spillall,disasm,nouboopt",
        "NIR_SKIP": "nir_opt_cse",
        "NIR_DEBUG": "print",
        "GCM": "1",
        "FD_DEV_FEATURES": "has_scalar_alu=false",
    }

    files = []
    for name, environment in {"plain": {}, "set": hostile}.items():
        result = airlift(tmp_path / "k.ll", "-o", tmp_path / name, "--no-fork", env=environment)
        assert result.stdout == result.stderr == ""
        files.append({p.name: p.read_bytes() for p in (tmp_path / name / "k.ll").iterdir()})
    assert files[0] == files[1]


@pytest.mark.release
@pytest.mark.parametrize("chip", ["a730", "a740", "a750"])
def test_sdl_and_the_twins(airlift, corpus, tmp_path, chip):
    inputs = corpus("air/SDL"), corpus("twins")
    result = airlift(*inputs, "-o", tmp_path, "--chip", chip, "--verify", "--report", "-")
    rows = json.loads(result.stdout)["functions"]
    assert len(rows) == 58 + 58
    assert all(row["asm_roundtrip"] for row in rows)


@pytest.mark.release
def test_llama_compiles_whole_and_the_same_each_time(airlift, corpus, tmp_path):
    def hashes(*options):
        result = airlift(corpus("air/llama.rn"), "-o", tmp_path, "--report", "-", *options)
        return {row["name"]: row["binary_sha256"] for row in json.loads(result.stdout)["functions"]}

    everything = hashes()
    assert len(everything) == 574
    assert hashes("--shard", "1/10", "--verify", "-j1").items() <= everything.items()


@pytest.mark.release
@pytest.mark.parametrize(
    ("validator", "complaint"),
    [
        ("nir", "NIR validation failed"),
        ("ir3", "validation fail at"),
        ("registers", "wrong definition reaches source"),
    ],
)
def test_the_release_builds_validators_catch_a_planted_fault(airlift, validator, complaint):
    command = [airlift.build / "tests/compiler/plant-fault", validator]
    subprocess.run(command, check=True)

    faulty = subprocess.run([*command, "fault"], capture_output=True, text=True, check=False)
    assert faulty.returncode == -signal.SIGABRT
    assert complaint in faulty.stderr


def test_a_predicate_that_reaches_a_join_as_two_copies(airlift, tmp_path):
    """One path keeps %odd in its register. The other needs that for %low, and reloads it."""

    def store_if(condition, name, value):
        return f"""br i1 %{condition}, label %{name}, label %{name}.end
                 {name}:
                   store volatile i32 {value}, p1 %r.at
                   br label %{name}.end
                 {name}.end:
        """

    body = f"""%odd = trunc i32 %x to i1
               %uniform = load i32, p2 %fixed
               %skip = icmp eq i32 %uniform, 0
               br i1 %skip, label %join, label %detour
             detour:
               %low = icmp ult i32 %y, 2000000000
               {store_if("low", "first", 1)}
               {store_if("odd", "second", 2)}
               br label %join
             join:
               {store_if("odd", "third", 3)}
               %r = load volatile i32, p1 %r.at"""

    for text in (body, body.replace("%join, label %detour", "%detour, label %join")):
        detour = text != body
        Kernel(airlift, tmp_path, module(text)).check(
            lambda t, detour=detour: 3 if t.x & 1 else int(detour and t.y < 2000000000)
        )


def test_a_predicated_block_that_ends_an_outer_one(airlift, tmp_path):
    """The inner join is empty, so jump threading would take one arm past it."""
    body = """%odd = trunc i32 %x to i1
              br i1 %odd, label %outer, label %join
            outer:
              %z = load volatile i32, p1 %y.at
              %low = icmp ult i32 %z, 2000000000
              br i1 %low, label %inner, label %join
            inner:
              store volatile i32 7, p1 %r.at
              br label %join
            join:
              ret void
            unreached:
              %r = add i32 0, 0"""
    kernel = Kernel(airlift, tmp_path, module(body))

    assert "prede" in kernel.assembly
    kernel.check(lambda t: 7 if t.x & 1 and t.y < 2000000000 else 0)


def test_a_threadgroup_that_cannot_be_resident_is_refused(airlift, tmp_path):
    """Deeply nested loops need so much of the branch stack that few waves fit."""
    depth, body = 40, "br label %h0\n"
    for i in range(depth):
        body += f"h{i}:\nstore volatile i32 {i}, p1 %r.at\nbr label %h{i + 1}\n"
    body += f"h{depth}:\nbr label %t{depth - 1}\n"
    for i in reversed(range(depth)):
        body += f"""t{i}:
                      %v{i} = load i32, p1 %x.at
                      store i32 {i}, p1 %y.at
                      %c{i} = icmp eq i32 %v{i}, {i}
                      br i1 %c{i}, label %h{i}, label %{f"t{i - 1}" if i else "done"}
        """
    body += "done:\ncall void @air.wg.barrier(i32 2, i32 1)\n%r = add i32 %lane, 0"
    (tmp_path / "k.ll").write_text(module(body, "declare void @air.wg.barrier(i32, i32)"))
    result = airlift(tmp_path / "k.ll", "-o", tmp_path / "k.bin", "--threadgroup", 1024, expect=5)
    assert "[threadgroup-size]" in result.stderr


def test_private_memory_takes_an_immediate_offset(airlift, tmp_path):
    body = """%array = alloca [64 x i32]
              %i = and i32 %x, 31
              %first = getelementptr i32, ptr %array, i32 %i
              %later = getelementptr i32, ptr %first, i32 9
              store volatile i32 %x, ptr %first
              store volatile i32 %y, ptr %later
              %j = and i32 %y, 0
              %k = add i32 %j, %i
              %back = getelementptr i32, ptr %array, i32 %k
              %r = load volatile i32, ptr %back"""
    kernel = Kernel(airlift, tmp_path, module(body))
    assert re.search(r"stp.u32 p\[r\d+\.\w\+36\]", kernel.assembly)
    kernel.check(lambda t: t.x)


def test_a_remainder_whose_operands_turn_out_to_be_constants(airlift, tmp_path):
    body = """%zero = and i32 %x, 0
              %dividend = add i32 %zero, 4000000000
              %divisor = add i32 %zero, 70001
              %rest = urem i32 %dividend, %divisor
              %quotient = udiv i32 %dividend, %divisor
              %r = xor i32 %rest, %quotient"""
    quotient, rest = divmod(4000000000, 70001)
    Kernel(airlift, tmp_path, module(body)).check(lambda t: quotient ^ rest)


def test_a_uniform_float_is_rounded_to_the_nearest_half(airlift, tmp_path):
    body = """%index = and i32 %id, 15
              %at = getelementptr [16 x float], p2 @table, i32 0, i32 %index
              %wide = load float, p2 %at
              %narrow = fptrunc float %wide to half
              %zero = uitofp i32 %local to half
              %sum = fmul half %narrow, %zero
              %bits = bitcast half %sum to i16
              %r = zext i16 %bits to i32"""
    almost_two = ", ".join(["float 0x3FFFFFFFE0000000"] * 16)
    text = module(body, f"@table = addrspace(2) constant [16 x float] [{almost_two}]")
    kernel = Kernel(airlift, tmp_path, text, "--native-math")
    kernel.check(lambda t: int.from_bytes(struct.pack("<e", 2 * t.id), "little"))


@pytest.mark.parametrize("depth", range(4))
def test_a_sum_across_lanes_within_a_divergent_branch(airlift, tmp_path, depth):
    """The branch stack is declared in pairs, which hides a missing entry at every other depth."""
    body = "store volatile i32 0, p1 %r.at\n"
    for i in range(depth):
        body += f"""%bit{i} = and i32 %x, {3 << 2 * i}
                    %set{i} = icmp ne i32 %bit{i}, 0
                    br i1 %set{i}, label %in{i}, label %out{i}
                  in{i}:
        """
    body += "%sum = call i32 @air.simd_prefix_inclusive_sum.u.i32(i32 %id)\n"
    body += "store volatile i32 %sum, p1 %r.at\n"
    for i in reversed(range(depth)):
        body += f"store volatile i32 0, p1 %y.at\nbr label %out{i}\nout{i}:\n"
    body += "%r = load volatile i32, p1 %r.at"

    def takes_part(thread):
        return all(thread.x & 3 << 2 * i for i in range(depth))

    def expected(thread):
        before = [u.id for u in thread.group(active=takes_part) if u.id <= thread.id]
        return sum(before) if takes_part(thread) else 0

    top = "declare i32 @air.simd_prefix_inclusive_sum.u.i32(i32)"
    Kernel(airlift, tmp_path, module(body, top)).check(expected)


def test_a_uniform_branch_on_halves(airlift, tmp_path):
    body = """%uniform = load i16, p2 %fixed
              %narrow = trunc i32 %group to i16
              %same = icmp eq i16 %narrow, %uniform
              br i1 %same, label %first, label %join
            first:
              store volatile i32 0, p1 %r.at
              br label %join
            join:
              %r = phi i32 [1, %entry], [2, %first]"""
    text = module(body, builtins=[("threadgroup_position_in_grid", "i32", "group")])
    kernel = Kernel(airlift, tmp_path, text)
    assert re.search(r"up0\.x, hr", kernel.assembly)
    kernel.check(lambda t: 2)


def test_reconvergence_at_an_empty_block(airlift, tmp_path):
    """The scan's two halves rejoin in a block that only jumps to the next one."""
    body = """%rounds = load i32, p2 %fixed
              br label %loop
            loop:
              %kept = phi i32 [%id, %entry], [%chosen, %next]
              %i = phi i32 [0, %entry], [%j, %next]
              %skip = icmp eq i32 %group, 7
              br i1 %skip, label %next, label %scan
            scan:
              %sum = call i32 @air.simd_prefix_exclusive_sum.u.i32(i32 1)
              br label %next
            next:
              %chosen = phi i32 [%kept, %loop], [%sum, %scan]
              %j = add i32 %i, 1
              %more = icmp ule i32 %j, %rounds
              br i1 %more, label %loop, label %done
            done:
              %r = add i32 %chosen, 0"""
    top = "declare i32 @air.simd_prefix_exclusive_sum.u.i32(i32)"
    text = module(body, top, [("threadgroup_position_in_grid", "i32", "group")])
    Kernel(airlift, tmp_path, text).check(lambda t: t.lane)


@pytest.mark.parametrize("count", [30, 36, 174])
def test_scans_with_no_register_to_spare(airlift, tmp_path, count):
    """A product across lanes has two destinations, and dead halves leave only gaps for them."""

    def stores(type_, name, numbers):
        return "".join(f"store volatile {type_} %{name}{i}, p1 %y.at\n" for i in numbers)

    body = "".join(f"%h{i} = load volatile i16, p1 %x.at\n" for i in range(32))
    body += stores("i16", "h", range(0, 32, 2))
    body += "".join(f"%v{i} = load volatile i32, p1 %x.at\n" for i in range(count))
    body += """%odd = or i32 %x, 1
               %r = call i32 @air.simd_product.u.i32(i32 %odd)
               store volatile i32 %r, p1 %y.at
    """
    body += stores("i16", "h", range(1, 32, 2)) + stores("i32", "v", range(count))
    kernel = Kernel(airlift, tmp_path, module(body, "declare i32 @air.simd_product.u.i32(i32)"))
    kernel.check(lambda t: math.prod(u.x | 1 for u in t.group()))
