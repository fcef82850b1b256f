"""Helper lanes, and the discards that make them."""

import pytest
from stage_source import assert_passed, color, module, qualify_all, varying

OPERATIONS = [
    "quad_shuffle_xor.u.i32(i32 %x, i16 3)",
    "quad_broadcast.u.i32(i32 %x, i16 2)",
    "quad_sum.u.i32(i32 %x)",
    "simd_shuffle_xor.u.i32(i32 %x, i16 1)",
    "simd_max.u.i32(i32 %x)",
]


@pytest.mark.parametrize("derivative_first", [False, True])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_simd_operations_see_helper_lanes(airlift, tmp_path, operation, derivative_first):
    slope = "call float @air.dfdx.f32(float %v)" if derivative_first else "fadd float %v, 1.0"
    body = f"""%slope = {slope}
               %x = add i32 %flat, 5
               %out = call i32 @air.{operation}"""
    inputs = [varying("v", "float"), varying("flat", "uint", "flat")]
    text = module("fragment", inputs, [color("out", "uint"), color("slope", "float", 1)], body)
    assert_passed(qualify_all(airlift, tmp_path, {"f": text})["f"])


def test_a_discard_far_behind_stores_to_private_memory(airlift, tmp_path):
    """Stores wait for the discard, and the scheduler's window must not make it wait for them."""
    body = """%array = alloca [8 x i32]
              %index = and i32 %flat, 7
              %slot = getelementptr i32, ptr %array, i32 %index
              store volatile i32 %flat, ptr %slot
              %v0 = add i32 %flat, 1
    """
    for i in range(150):
        body += f"%w{i} = lshr i32 %v{i}, 3\n%m{i} = mul i32 %w{i}, 77777\n"
        body += f"%v{i + 1} = xor i32 %m{i}, %v{i}\n"
    body += """%gone = icmp eq i32 %v150, 0
               br i1 %gone, label %discard, label %done
             discard:
               call void @air.discard_fragment()
               br label %done
             done:
               %out = load volatile i32, ptr %slot"""
    text = module(
        "fragment",
        [varying("flat", "uint", "flat")],
        [color("out", "uint")],
        body,
    )
    assert_passed(qualify_all(airlift, tmp_path, {"f": text})["f"])
