"""Threads that return before a barrier, and threads that wait for each other."""

import pytest
from kernel_source import THREADS, Kernel, Thread, module

DECLARATIONS = """
declare void @air.wg.barrier(i32, i32)
declare i32 @air.atomic.global.load.i32(p1, i32, i32, i1)
declare void @air.atomic.global.store.i32(p1, i32, i32, i32, i1)
declare i32 @air.atomic.global.xchg.i32(p1, i32, i32, i32, i1)
declare i32 @air.atomic.global.cmpxchg.weak.i32(p1, ptr, i32, i32, i32, i32, i1)
"""
BARRIER = "call void @air.wg.barrier(i32 2, i32 1)"

# The lane's number keeps waves to 64, so that the second can end before the first.
ROUNDS = f"""%slot = getelementptr i32, p3 %shared, i32 %local
             %other = xor i32 %local, 1
             %across = getelementptr i32, p3 %shared, i32 %other
             %group = lshr i32 %local, 5
             %rounds = sub i32 3, %group
             br label %loop
           loop:
             %i = phi i32 [0, %entry], [%next, %loop]
             %value = phi i32 [%lane, %entry], [%r, %loop]
             store i32 %value, p3 %slot
             {BARRIER}
             %seen = load i32, p3 %across
             {BARRIER}
             %r = add i32 %seen, %x
             %next = add i32 %i, 1
             %more = icmp ult i32 %next, %rounds
             br i1 %more, label %loop, label %done
           done:"""


def test_waves_that_leave_a_loop_of_barriers_at_different_times(airlift, tmp_path):
    def after(thread, rounds):
        return after(Thread(thread.id ^ 1), rounds - 1) + thread.x if rounds else thread.lane

    kernel = Kernel(airlift, tmp_path, module(ROUNDS, DECLARATIONS))
    kernel.check(lambda t: after(t, 3 - t.id // 32))
    kernel.qualify()


def test_a_barrier_in_a_short_arm_is_not_predicated(airlift, tmp_path):
    body = f"""%first = icmp ult i32 %local, 64
               br i1 %first, label %wait, label %done
             wait:
               {BARRIER}
               br label %done
             done:
               %r = add i32 %x, %lane"""
    Kernel(airlift, tmp_path, module(body, DECLARATIONS)).check(lambda t: t.x + t.lane)


def test_barriers_that_all_pass_cost_nothing_more(airlift, tmp_path):
    body = ROUNDS.replace("sub i32 3, %group", "load i32, p2 %fixed")
    kernel = Kernel(airlift, tmp_path, module(body, DECLARATIONS))
    assert kernel.assembly.count("bar.g") == 2
    assert kernel.description["kernel"]["threadgroup_bytes"] == 0


def lock(who):
    """Those for whom `who` is 0 add one to out[THREADS + 1], under the lock before it."""
    return f"""%lock = getelementptr i32, p1 %out, i32 {THREADS}
               %count = getelementptr i32, p1 %lock, i32 1
               %mine = icmp eq i32 %{who}, 0
               br i1 %mine, label %spin, label %done
             spin:
               %held = call i32 @air.atomic.global.xchg.i32(p1 %lock, i32 1, i32 0, i32 2, i1 true)
               %free = icmp eq i32 %held, 0
               br i1 %free, label %inside, label %spin
             inside:
               %old = load i32, p1 %count
               %new = add i32 %old, 1
               store i32 %new, p1 %count
               call void @air.atomic.global.store.i32(p1 %lock, i32 0, i32 0, i32 2, i1 true)
               br label %done
             done:
               %r = add i32 0, 0"""


def test_a_lock_that_one_thread_of_each_threadgroup_takes(airlift, tmp_path):
    kernel = Kernel(airlift, tmp_path, module(lock("local"), DECLARATIONS))
    assert kernel.description["kernel"]["round_robin"]
    assert kernel.run("--groups", 2, "--threadgroup", 48)[THREADS + 1] == 2


def test_a_lock_that_both_halves_of_a_wave_take_is_refused(airlift, tmp_path):
    (tmp_path / "k.ll").write_text(module(lock("lane"), DECLARATIONS))
    assert "[spin-wait]" in airlift(tmp_path / "k.ll", "-o", tmp_path / "k.bin", expect=5).stderr

    kernel = Kernel(airlift, tmp_path, module(lock("lane"), DECLARATIONS), "--threadgroup", 32)
    assert kernel.run("--groups", 3, "--threadgroup", 32)[THREADS + 1] == 3


@pytest.mark.parametrize(
    "expected",
    [
        "phi i32 [0, %entry], [%old, %retry]",
        "call i32 @air.atomic.global.load.i32(p1 %sum, i32 0, i32 2, i1 true)",
    ],
)
def test_a_loop_that_retries_a_swap_waits_for_nobody(airlift, tmp_path, expected):
    body = f"""%sum = getelementptr i32, p1 %out, i32 {THREADS}
               %seen = alloca i32
               br label %retry
             retry:
               %guess = {expected}
               %new = add i32 %guess, 3
               store i32 %guess, ptr %seen
               %old = call i32 @air.atomic.global.cmpxchg.weak.i32(
                  p1 %sum, ptr %seen, i32 %new, i32 0, i32 0, i32 2, i1 true)
               %won = icmp eq i32 %old, %guess
               br i1 %won, label %done, label %retry
             done:
               call void @air.atomic.global.store.i32(p1 %r.at, i32 0, i32 0, i32 2, i1 true)
               %r = add i32 0, 0"""
    kernel = Kernel(airlift, tmp_path, module(body, DECLARATIONS))
    assert not kernel.description["kernel"]["round_robin"]
    assert kernel.run()[THREADS] == 3 * THREADS
