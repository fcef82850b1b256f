"""Built-in arguments, threadgroup sizes and function constants."""

import itertools
import math

import pytest
from kernel_source import Kernel, module

GRID, GROUP = (11, 7, 3), (8, 5, 2)

# From the position in the grid, the group's position, and the group's own size.
BUILTINS = {
    "threads_per_grid": lambda at, group, size: GRID,
    "threadgroups_per_grid": lambda at, group, size: (2, 2, 2),
    "threads_per_threadgroup": lambda at, group, size: size,
    "dispatch_threads_per_threadgroup": lambda at, group, size: GROUP,
    "threadgroup_position_in_grid": lambda at, group, size: group,
    "thread_position_in_threadgroup": lambda at, group, size: at,
    "simdgroup_index_in_threadgroup": lambda at, group, size: (index(at, size) // 32,),
    "quadgroup_index_in_threadgroup": lambda at, group, size: (index(at, size) // 4,),
    "thread_index_in_quadgroup": lambda at, group, size: (index(at, size) % 4,),
    "simdgroups_per_threadgroup": lambda at, group, size: (-(-math.prod(size) // 32),),
    "dispatch_simdgroups_per_threadgroup": lambda at, group, size: (3,),
    "threads_per_simdgroup": lambda at, group, size: (32,),
}


def index(at, size):
    return at[0] + size[0] * (at[1] + size[1] * at[2])


@pytest.mark.parametrize("name", BUILTINS)
def test_builtin_in_a_grid_with_partial_groups(airlift, tmp_path, name):
    """As 16-bit values, which the code has to narrow."""
    lanes = len(BUILTINS[name]((0, 0, 0), (0, 0, 0), GROUP))
    body = "%v0 = add i16 %value, 0\n" if lanes == 1 else ""
    body += "".join(
        f"%place{i} = extractelement <3 x i32> %position, i32 {i}\n"
        + (f"%v{i} = extractelement <3 x i16> %value, i32 {i}\n" if lanes == 3 else "")
        + f"%w{i} = zext i16 {f'%v{i}' if i < lanes else 0} to i32\n"
        + f"%s{i} = shl i32 %w{i}, {8 * i}\n"
        + f"%i{i} = mul i32 %place{i}, {math.prod(GRID[:i])}\n"
        for i in range(3)
    )
    body += """%s01 = or i32 %s0, %s1
               %all = or i32 %s01, %s2
               %i01 = add i32 %i0, %i1
               %i = add i32 %i01, %i2
               %at = getelementptr i32, p1 %out, i32 %i
               store i32 %all, p1 %at
               ret void
             never:
               %r = add i32 0, 0"""
    builtins = [
        ("thread_position_in_grid", "<3 x i32>", "position"),
        (name, "i16" if lanes == 1 else "<3 x i16>", "value"),
    ]
    words = Kernel(airlift, tmp_path, module(body, builtins=builtins)).run(
        "--threads", ",".join(map(str, GRID)), "--threadgroup", ",".join(map(str, GROUP))
    )

    for position in itertools.product(*map(range, GRID)):
        group, at = zip(*map(divmod, position, GROUP), strict=True)
        size = [min(n, total - g * n) for g, n, total in zip(group, GROUP, GRID, strict=True)]
        expected = sum(v << 8 * i for i, v in enumerate(BUILTINS[name](at, group, size)))
        assert words[index(position, GRID)] == expected


def test_a_fixed_threadgroup(airlift, tmp_path):
    text = module("%r = add i32 %x, %local")
    kernel = Kernel(airlift, tmp_path, text, "--threadgroup", "48,1,1")
    kernel.check(lambda t: t.x + t.id % 48, "--groups", 2, "--threadgroup", 48)


CONSTANTS = """
@scale.MTL_FC_INIT_0_j = internal addrspace(2) externally_initialized constant i32 undef
@pair.MTL_FC_INIT_7_Dv2_t = internal addrspace(2) externally_initialized constant <2 x i16> undef
@scale = internal addrspace(2) global i32 undef
@table = internal addrspace(2) global [2 x i16] undef
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
  [{i32, ptr, ptr} {i32 65535, ptr @init, ptr null}]
declare i1 @air.is_function_constant_defined(p2)
define internal void @init() section "air.static_init" {
  %defined = call i1 @air.is_function_constant_defined(p2 @scale.MTL_FC_INIT_0_j)
  %given = load i32, p2 @scale.MTL_FC_INIT_0_j
  %scale = select i1 %defined, i32 %given, i32 10
  store i32 %scale, p2 @scale
  %pair = load <2 x i16>, p2 @pair.MTL_FC_INIT_7_Dv2_t
  %first = extractelement <2 x i16> %pair, i32 0
  %second = extractelement <2 x i16> %pair, i32 1
  store i16 %second, p2 @table
  store i16 %first, p2 getelementptr (i16, p2 @table, i32 1)
  ret void
}
"""


@pytest.mark.parametrize("folded", [True, False])
@pytest.mark.parametrize("scale", [None, 3])
def test_function_constants_give_the_same_set_or_dynamic(airlift, tmp_path, folded, scale):
    body = """%factor = load i32, p2 @scale
              %i = and i32 %y, 1
              %at = getelementptr i16, p2 @table, i32 %i
              %short = load i16, p2 %at
              %term = zext i16 %short to i32
              %product = mul i32 %x, %factor
              %r = add i32 %product, %term"""
    declared = [
        ("scale.MTL_FC_INIT_0_j", "uint", "scale", 0),
        ("pair.MTL_FC_INIT_7_Dv2_t", "ushort2", "pair", 7),
    ]
    settings = ["--constant", "7=500,600", *(["--constant", f"scale={scale}"] if scale else [])]

    text = module(body, CONSTANTS, constants=declared)
    kernel = Kernel(airlift, tmp_path, text, *(settings if folded else []))
    kernel.check(lambda t: t.x * (scale or 10) + [600, 500][t.y & 1], *([] if folded else settings))


def test_group_ids_above_16_bits_in_a_fixed_threadgroup(airlift, tmp_path):
    """One hardware dispatch has 65,535 at most, so this takes two."""
    body = """%far = icmp ugt i32 %group, 65536
              br i1 %far, label %last, label %skip
            skip:
              ret void
            last:
              %high = lshr i32 %group, 16
              store i32 %high, p1 %out
              ret void
            unreached:
              %r = add i32 0, 0"""
    text = module(body, builtins=[("threadgroup_position_in_grid", "i32", "group")])
    kernel = Kernel(airlift, tmp_path, text, "--threadgroup", 1)

    assert kernel.run("--threadgroup", 1, "--groups", 65538)[0] == 1
