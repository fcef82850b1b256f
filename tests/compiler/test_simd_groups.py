"""SIMD groups of exactly 32 lanes, under divergence and in a partial last group."""

import functools
import math
import operator

import pytest
from kernel_source import INPUT, Kernel, Thread, module, signed

COUNT = 88  # two SIMD groups and three quarters


def is_active(thread):
    return thread.y % 4 != 0


def operands(threads):
    return [thread.x for thread in threads]


def before(t, threads):
    return [thread.x for thread in threads if thread.id < t.id]


# A function of the thread and of the active threads of its SIMD group or quad.
COLLECTIVE = {
    "sum.u": lambda t, g: sum(operands(g)),
    "product.u": lambda t, g: math.prod(operands(g)),
    "min.u": lambda t, g: min(operands(g)),
    "max.s": lambda t, g: max(map(signed, operands(g))),
    "xor.u": lambda t, g: functools.reduce(operator.xor, operands(g)),
    "and.u": lambda t, g: functools.reduce(operator.and_, operands(g)),
    "prefix_exclusive_sum.u": lambda t, g: sum(before(t, g)),
    "prefix_inclusive_product.u": lambda t, g: math.prod(before(t, g)) * t.x,
    "broadcast_first.u": lambda t, g: g[0].x,
}


def diverged(code):
    """Runs `code`, which sets %v, in three threads of four."""
    return f"""%low = and i32 %y, 3
               %active = icmp ne i32 %low, 0
               br i1 %active, label %some, label %all
             some:
               {code}
               br label %all
             all:
               %r = phi i32 [%v, %some], [0, %entry]"""


def check_diverged(kernel, width, expected):
    kernel.check(
        lambda t: expected(t, t.group(width, is_active, COUNT)) if is_active(t) else 0, count=COUNT
    )


FAMILIES = pytest.mark.parametrize(("family", "width"), [("simd", 32), ("quad", 4)])


@FAMILIES
@pytest.mark.parametrize("name", COLLECTIVE)
def test_reductions_and_scans(airlift, tmp_path, family, width, name):
    function = f"@air.{family}_{name}.i32"
    text = module(diverged(f"%v = call i32 {function}(i32 %x)"), f"declare i32 {function}(i32)")
    check_diverged(Kernel(airlift, tmp_path, text), width, COLLECTIVE[name])


@FAMILIES
def test_votes(airlift, tmp_path, family, width):
    top = f"""declare i64 @air.{family}_ballot.i64(i1)
              declare i1 @air.{family}_any(i1)
              declare i1 @air.{family}_all(i1)
              declare i1 @air.{family}_is_first()"""
    code = f"""%odd = trunc i32 %x to i1
               %ballot = call i64 @air.{family}_ballot.i64(i1 %odd)
               %any = call i1 @air.{family}_any(i1 %odd)
               %each = call i1 @air.{family}_all(i1 %odd)
               %first = call i1 @air.{family}_is_first()
               %a = trunc i64 %ballot to i32
               %b = select i1 %any, i32 100, i32 0
               %c = select i1 %each, i32 2000, i32 0
               %d = select i1 %first, i32 30000, i32 0
               %ab = add i32 %a, %b
               %cd = add i32 %c, %d
               %v = add i32 %ab, %cd"""

    def expected(t, group):
        odd = [thread for thread in group if thread.x & 1]
        ballot = sum(1 << thread.id % width for thread in odd)
        return ballot + 100 * bool(odd) + 2000 * (odd == group) + 30000 * (t == group[0])

    check_diverged(Kernel(airlift, tmp_path, module(diverged(code), top)), width, expected)


# The source lane, from the lane, the operand and the width.
SHUFFLES = {
    "shuffle": lambda lane, n, width: n,
    "shuffle_xor": lambda lane, n, width: lane ^ n,
    "shuffle_up": lambda lane, n, width: lane - n if lane >= n else lane,
    "shuffle_down": lambda lane, n, width: lane + n if lane + n < width else lane,
    "shuffle_rotate_up": lambda lane, n, width: (lane - n) % width,
    "shuffle_rotate_down": lambda lane, n, width: (lane + n) % width,
}


@FAMILIES
@pytest.mark.parametrize("name", SHUFFLES)
def test_shuffles(airlift, tmp_path, family, width, name):
    """By a constant, and by a number that differs between the two halves of a wave."""
    function = f"@air.{family}_{name}.u.i32"
    varying = "%y" if name == "shuffle" else "%group"
    body = f"""%group = lshr i32 %local, 5
               %n = and i32 {varying}, {width - 1}
               %short = trunc i32 %n to i16
               %a = call i32 {function}(i32 %x, i16 3)
               %b = call i32 {function}(i32 %y, i16 %short)
               %r = xor i32 %a, %b"""

    def source(t, n):
        return Thread(t.id - t.id % width + SHUFFLES[name](t.id % width, n, width))

    kernel = Kernel(airlift, tmp_path, module(body, f"declare i32 {function}(i32, i16)"))
    kernel.check(
        lambda t: source(t, 3).x ^ source(t, t.y % width if name == "shuffle" else t.id // 32).y
    )


@pytest.mark.parametrize("element", ["float", "half", "bfloat"])
def test_matrix_product_in_apples_layout(airlift, tmp_path, element):
    """Each SIMD group fills threadgroup memory with small integers, and squares that
    matrix against its own transpose."""
    suffix = {"float": "f32", "half": "f16", "bfloat": "bf16"}[element]
    name, matrix = "@air.simdgroup_matrix_8x8", f"<64 x {element}>"
    load = f"{name}_load.v64{suffix}.p3{suffix}"
    multiply = f"{name}_multiply_accumulate.v64f32.v64{suffix}.v64{suffix}.v64f32"
    top = f"""declare {matrix} {load}(p3, i64, <2 x i64>, i1)
              declare <64 x float> {name}_init_diag.v64f32.f32(float)
              declare <64 x float> {multiply}({matrix}, {matrix}, <64 x float>)
              declare void @air.wg.barrier(i32, i32)"""
    body = f"""%small = and i32 %x, 15
               %value = uitofp i32 %small to {element}
               %at = getelementptr {element}, p3 %shared, i32 %local
               store {element} %value, p3 %at
               call void @air.wg.barrier(i32 2, i32 1)
               %a = call {matrix} {load}(p3 %shared, i64 9, <2 x i64> <i64 1, i64 2>, i1 false)
               %b = call {matrix} {load}(p3 %shared, i64 8, <2 x i64> zeroinitializer, i1 true)
               %c = call <64 x float> {name}_init_diag.v64f32.f32(float 3.0)
               %d = call <64 x float> {multiply}({matrix} %a, {matrix} %b, <64 x float> %c)
               %first = extractelement <64 x float> %d, i64 0
               %second = extractelement <64 x float> %d, i64 1
               %scaled = fmul float %second, 4096.0
               %both = fadd float %first, %scaled
               %r = fptoui float %both to i32"""

    def product(row, column):
        terms = (INPUT[9 * (row + 2) + k + 1] % 16 * (INPUT[8 * column + k] % 16) for k in range(8))
        return sum(terms) + 3 * (row == column)

    def expected(t):
        row, column = t.lane >> 2 & 4 | t.lane >> 1 & 3, t.lane >> 1 & 4 | (t.lane & 1) << 1
        return product(row, column) + 4096 * product(row, column + 1)

    Kernel(airlift, tmp_path, module(body, top)).check(expected)


@pytest.mark.parametrize("transpose", [False, True])
def test_matrix_rows_that_run_backwards_from_an_address(airlift, tmp_path, transpose):
    """A pointer that may be into either of two buffers is an address, and the hardware adds
    only unsigned offsets to one."""
    load = "@air.simdgroup_matrix_8x8_load.v64f32.p1f32"
    body = f"""%never = load i32, p2 %fixed
               %which = icmp eq i32 %never, 0
               %buffer = select i1 %which, p1 %in, p1 %out
               %middle = getelementptr float, p1 %buffer, i32 200
               %m = call <64 x float> {load}(p1 %middle, i64 -9, <2 x i64> <i64 -3, i64 0>,
                   i1 {str(transpose).lower()})
               %second = extractelement <64 x float> %m, i64 1
               %r = bitcast float %second to i32"""

    def expected(t):
        row, column = t.lane >> 2 & 4 | t.lane >> 1 & 3, t.lane >> 1 & 4 | (t.lane & 1) << 1 | 1
        y, x = (column, row) if transpose else (row, column)
        return INPUT[200 - 9 * y + x - 3]

    top = f"declare <64 x float> {load}(p1, i64, <2 x i64>, i1)"
    Kernel(airlift, tmp_path, module(body, top)).check(expected)


@pytest.mark.parametrize("clamp", [0, 1])
def test_async_copy_of_a_tile_past_its_source(airlift, tmp_path, clamp):
    copy = "@air.simdgroup_async_copy_2d.p3i8.p1i8"
    top = f"""declare ptr {copy}(i64, i64, p3, i64, i64, <2 x i64>,
                  p1, i64, i64, <2 x i64>, <2 x i64>, i32)
              declare void @air.wait_simdgroup_events(i32, ptr)"""
    body = f"""%events = alloca ptr
               %event = call ptr {copy}(i64 4, i64 4, p3 %shared, i64 8, i64 1,
                   <2 x i64> <i64 8, i64 4>, p1 %in, i64 20, i64 1, <2 x i64> <i64 5, i64 3>,
                   <2 x i64> zeroinitializer, i32 {clamp})
               store ptr %event, ptr %events
               call void @air.wait_simdgroup_events(i32 1, ptr %events)
               %at = getelementptr i32, p3 %shared, i32 %local
               %r = load i32, p3 %at"""

    def expected(t):
        row, column = divmod(t.id, 8)
        inside = row < 3 and column < 5
        return INPUT[20 * min(row, 2) + min(column, 4)] if inside or clamp else 0

    Kernel(airlift, tmp_path, module(body, top)).check(expected, count=32)
