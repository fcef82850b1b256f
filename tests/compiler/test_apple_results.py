"""Where Metal is silent, or LLVM assumes too much, the result is that of Apple's GPUs."""

import struct

import pytest
from kernel_source import INPUT, MASK, THREADS, Kernel, Thread, module, signed

# A loop makes the front end run LLVM's passes.
IN_A_LOOP = """br label %loop
             loop:
               %i = phi i32 [0, %entry], [%j, %next]
               {}
               br label %next
             next:
               %j = add i32 %i, 1
               %again = icmp ult i32 %j, 2
               br i1 %again, label %loop, label %done
             done:"""


@pytest.mark.parametrize("opcode", ["udiv", "sdiv", "urem", "srem"])
def test_a_divisor_may_be_tested_after_the_division(airlift, tmp_path, opcode):
    body = f"""%d = and i32 %x, 3
               %q = {opcode} i32 600, %d
               store volatile i32 %q, p1 %y.at
               %zero = icmp eq i32 %d, 0
               %r = select i1 %zero, i32 77, i32 %q"""
    kernel = Kernel(airlift, tmp_path, module(IN_A_LOOP.format(body)))
    kernel.check(lambda t: (600 // (t.x & 3) if "div" in opcode else 0) if t.x & 3 else 77)


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_a_shift_takes_its_count_modulo_the_width(airlift, tmp_path, bits):
    body = f"""%odd = trunc i32 %i to i1
               %count = select i1 %odd, i{bits} {bits + 3}, i{bits} 0
               %s = shl i{bits} 3, %count
               %right = icmp eq i{bits} %s, 24
               %r = zext i1 %right to i32"""
    Kernel(airlift, tmp_path, module(IN_A_LOOP.format(body))).check(lambda t: 1)


def test_a_constant_that_does_not_fit_saturates(airlift, tmp_path):
    body = """%f = uitofp i32 %i to float
              %large = fmul float %f, 1.0e+10
              %r = fptosi float %large to i32"""
    Kernel(airlift, tmp_path, module(IN_A_LOOP.format(body))).check(lambda t: 0x7FFFFFFF)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("shuffle_down", lambda lane: lane + 3 if lane < 29 else lane),
        ("shuffle_xor", lambda lane: lane ^ 3),
        ("shuffle", lambda lane: 3),
    ],
)
def test_a_lane_that_is_absent_or_inactive_reads_as_zero(airlift, tmp_path, name, source):
    body = f"""%bits = and i32 %x, 6
               %in.it = icmp ne i32 %bits, 0
               br i1 %in.it, label %shuffle, label %done
             shuffle:
               %got = call i32 @air.simd_{name}.u.i32(i32 %y, i16 3)
               br label %done
             done:
               %r = phi i32 [1, %entry], [%got, %shuffle]"""

    def expected(thread):
        other = Thread(thread.id - thread.lane + source(thread.lane))
        return (other.y if other.id < 84 and other.x & 6 else 0) if thread.x & 6 else 1

    top = f"declare i32 @air.simd_{name}.u.i32(i32, i16) convergent"
    Kernel(airlift, tmp_path, module(body, top)).check(expected, count=84)


def test_a_simd_group_sees_threadgroup_memory_in_lockstep(airlift, tmp_path):
    body = """%own = getelementptr i32, p3 %shared, i32 %local
              store i32 %x, p3 %own
              %s32 = add i32 %x, 0
    """
    for step in 16, 8, 4, 2, 1:
        body += f"""%at{step} = getelementptr i32, p3 %own, i32 {step}
                    %v{step} = load i32, p3 %at{step}
                    %s{step} = add i32 %s{2 * step}, %v{step}
                    store i32 %s{step}, p3 %own
        """
    kernel = Kernel(airlift, tmp_path, module(body + "%r = add i32 %s1, 0"))
    assert kernel.run(count=32)[0] == sum(INPUT[:32]) & MASK


@pytest.mark.parametrize("leaving", [0, 1])
@pytest.mark.parametrize("shared_end", [False, True])
def test_a_simd_group_that_leaves_has_made_its_stores(airlift, tmp_path, leaving, shared_end):
    """The two groups share a wave."""
    end = "br label %end" if shared_end else "store i32 %x, p3 %own\nret void"
    body = f"""%own = getelementptr i32, p3 %shared, i32 %local
               %group = lshr i32 %local, 5
               %leaves = icmp eq i32 %group, {leaving}
               br i1 %leaves, label %leave, label %wait
             leave:
               {end}
             wait:
               call void @air.wg.barrier(i32 2, i32 1)
               %other = xor i32 %local, 32
               %across = getelementptr i32, p3 %shared, i32 %other
               %seen = load i32, p3 %across
               br label %end
             end:
               %r = phi i32 [%seen, %wait]{", [0, %leave]" * shared_end}
               store i32 %x, p3 %own"""
    kernel = Kernel(airlift, tmp_path, module(body, "declare void @air.wg.barrier(i32, i32)"))
    kernel.check(lambda t: 0 if t.id // 32 == leaving else Thread(t.id ^ 32).x, count=64)


def test_an_index_through_a_chosen_pointer_is_not_uniform(airlift, tmp_path):
    body = """%odd = trunc i32 %id to i1
              %second = getelementptr i32, p2 %loose, i32 1
              %at = select i1 %odd, p2 %second, p2 %fixed
              %index = load i16, p2 %at
              %r = call i32 @air.quad_shuffle.u.i32(i32 %x, i16 %index)"""
    top = "declare i32 @air.quad_shuffle.u.i32(i32, i16) convergent"
    Kernel(airlift, tmp_path, module(body, top)).check(lambda t: t.group(4)[t.id & 1].x)


FAR = {
    "a constant": "%far = getelementptr i8, p1 %in, i64 17179869184",
    "a thread's own, plus one": """%wide = zext i32 %id to i64
        %index = add i64 %wide, 4294967296
        %far = getelementptr i32, p1 %in, i64 %index""",
    "two steps": """%near = getelementptr i8, p1 %in, i64 8589934592
        %far = getelementptr [2 x [2147483648 x i32]], p1 %near, i64 0, i64 1""",
}


@pytest.mark.parametrize("far", FAR.values(), ids=FAR)
def test_an_offset_past_two_gibibytes(airlift, tmp_path, far):
    """In the simulator the next buffer is 16 GiB further on."""
    text = module(f"{far}\nstore i32 9, p1 %far\nret void\nnever:\n%r = add i32 0, 0")
    (tmp_path / "far.ll").write_text(text)
    refusal = airlift("compile", tmp_path / "far.ll", "-o", tmp_path / "far.bin", expect=5)
    assert "--large-buffers [large-offset]" in refusal.stderr

    kernel = Kernel(airlift, tmp_path, text, "--large-buffers")
    assert kernel.description["options"]["large_buffers"]
    assert kernel.run()[0] == 9


def test_a_matrix_whose_origin_is_past_four_gibibytes(airlift, tmp_path):
    """The origin leads 16 GiB back from the next buffer, to `in`."""
    load = "@air.simdgroup_matrix_8x8_load.v64f32.p1f32"
    body = f"""%m = call <64 x float> {load}(p1 %out, i64 8, <2 x i64> <i64 5, i64 -536870912>,
                   i1 false)
               %first = extractelement <64 x float> %m, i64 0
               %r = bitcast float %first to i32"""
    text = module(body, f"declare <64 x float> {load}(p1, i64, <2 x i64>, i1)")
    assert Kernel(airlift, tmp_path, text, "--large-buffers").run()[0] == INPUT[5]


def half(bits):
    return struct.unpack("<e", struct.pack("<H", bits))[0]


def test_a_fast_chain_of_halves_keeps_denormals_round_a_loop(airlift, tmp_path):
    body = """%small = and i32 %x, 31
              %bits = trunc i32 %small to i16
              %step = bitcast i16 %bits to half
              %count = load i32, p2 %loose.at
              br label %loop
            loop:
              %i = phi i32 [0, %entry], [%j, %loop]
              %sum = phi half [0.0, %entry], [%more, %loop]
              %more = fadd fast half %sum, %step
              %j = add i32 %i, 1
              %again = icmp ult i32 %j, %count
              br i1 %again, label %loop, label %done
            done:
              %out.bits = bitcast half %more to i16
              %r = zext i16 %out.bits to i32"""
    text = module("%loose.at = getelementptr i32, p2 %loose, i32 3\n" + body)
    Kernel(airlift, tmp_path, text).check(lambda t: INPUT[3] * (t.x & 31))
    Kernel(airlift, tmp_path, text, "--flush-half-denormals").check(lambda t: 0)


def test_halves_that_cannot_be_denormal_stay_halves(airlift, tmp_path):
    body = """%byte = trunc i32 %x to i8
              %whole = sitofp i8 %byte to half
              %scaled = fmul half %whole, 0.25
              %sum = fadd half %scaled, 3.0
              %bits = bitcast half %sum to i16
              %r = zext i16 %bits to i32"""
    kernel = Kernel(airlift, tmp_path, module(body))
    assert kernel.description["exact_sequences"] == 0
    assert [half(x) for x in kernel.run()[:THREADS]] == [
        signed(x, 8) / 4 + 3 for x in INPUT[:THREADS]
    ]
