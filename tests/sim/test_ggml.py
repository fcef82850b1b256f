"""llama.cpp's kernels through `airlift run`, dispatched as ggml does it, against numpy."""

import json

import numpy as np
import pytest

pytestmark = pytest.mark.release

LIBRARY = "air/llama.rn/package/cpp/ggml-metal/ggml-llama.metallib"
TYPES = {"short": "i2", "int": "i4", "ulong": "u8", "float": "f4"}


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("f4")


@pytest.fixture(params=["a740", "a750"])
def ggml(airlift, corpus, tmp_path, request):
    def run(name, arguments, sources, shape, groups, threadgroup, shared, *options):
        """Arguments that are left out are 1. The result is the buffer after the sources."""
        chip = ["--chip", request.param]
        airlift("compile", corpus(LIBRARY), "--function", name, *chip, "-o", tmp_path / "k.bin")
        layout = json.loads((tmp_path / "k.json").read_text())["buffers"][0]
        packed = np.zeros(layout["size_bytes"], "u1")
        for member in layout["members"]:
            value = np.full(
                member.get("array_length", 1),
                arguments.get(member["name"], 1),
                TYPES[member["type"]],
            ).view("u1")
            packed[member["offset_bytes"] :][: len(value)] = value

        buffers = [packed, *sources, np.zeros(shape, "f4")]
        for index, data in enumerate(buffers):
            (tmp_path / f"{index}.bin").write_bytes(data.tobytes())
            options += ("--buffer", f"{index}={tmp_path / f'{index}.bin'}")
        airlift(
            "run", tmp_path / "k.json", "--groups", groups, "--threadgroup", threadgroup,
            "--threadgroup-memory", f"0={shared}", *options, "-o", tmp_path,
        )  # fmt: skip
        return np.fromfile(tmp_path / f"buffer{len(buffers) - 1}.bin", "f4").reshape(shape)

    return run


def test_softmax(ggml):
    x, mask = 4 * normal(5, 300), normal(300, 5).T.copy()
    sinks = np.array([1.5], "f4")
    arguments = {"ne00": 300, "ne01": 5, "nb01": 1200, "nb11": 1200, "nb1": 1200}
    arguments |= {"scale": 0.5, "max_bias": 0}
    result = ggml("kernel_soft_max_f32", arguments, [x, mask, sinks], x.shape, 5, 128, 128)

    powers = np.exp(0.5 * x.astype("f8") + mask)
    assert np.allclose(result, powers / (powers.sum(1, keepdims=True) + np.exp(1.5)), 1e-5, 0)


def test_rms_norm(ggml):
    x = 3 * normal(4, 500)
    arguments = {"ne00": 500, "ne00_t": 500, "nb1": 2000, "nbf1": 2000, "eps": 1e-5}
    result = ggml("kernel_rms_norm_f32", arguments, [x, x, x], x.shape, 4, 96, 128)
    assert np.allclose(result, x / np.sqrt(np.mean(x**2.0, 1, keepdims=True) + 1e-5), 1e-5, 0)


def test_quantised_matrix_times_vector(ggml):
    rows, blocks = 16, 20
    weights = np.zeros((rows, blocks), [("scale", "f2"), ("nibbles", "u1", 16)])
    weights["scale"] = normal(rows, blocks)
    weights["scale"][0] = 2.0**-20  # a row of denormal scales
    weights["nibbles"] = np.random.default_rng(1).integers(0, 256, (rows, blocks, 16))
    vector = normal(32 * blocks)

    arguments = {"ne00": 32 * blocks, "ne01": rows, "nb01": 18 * blocks, "ne0": rows}
    result = ggml(
        "kernel_mul_mv_q4_0_f32", arguments, [weights, vector], rows, 2, "32,2", 0,
        "--constant", "FC_mul_mv_nsg=2",
    )  # fmt: skip

    steps = np.concatenate([weights["nibbles"] & 15, weights["nibbles"] >> 4], -1) - 8.0
    matrix = (steps * weights["scale"][..., None]).reshape(rows, -1)
    assert np.all(np.abs(result - matrix @ vector) < 1e-6 * (np.abs(matrix) @ np.abs(vector)))


def test_half_matrix_product(ggml):
    m, n, k = 100, 40, 96
    a, b = normal(m, k).astype("f2"), normal(n, k)
    arguments = {"ne00": k, "nb01": 2 * k, "nb10": 4, "nb11": 4 * k, "ne0": m, "ne1": n}
    result = ggml(
        "kernel_mul_mm_f16_f32", arguments, [a, b], (n, m), "2,2", 128, 8192,
        "--constant", "FC_mul_mm_bc_inp=false", "--constant", "FC_mul_mm_bc_out=true",
    )  # fmt: skip

    # The kernel rounds its second operand to half, and sums in float.
    assert np.allclose(result, b.astype("f2").astype("f8") @ a.astype("f8").T, 0, 1e-4)


@pytest.mark.parametrize("deviation", [0.001, 0.003, 0.005, 0.02])
def test_quantised_matrix_product_of_small_weights(ggml, deviation):
    """The kernel divides a half scale by 16, which makes a denormal of it."""
    m, n, blocks = 64, 32, 4
    plain = deviation * normal(m, blocks, 32)
    weights = np.zeros((m, blocks), [("scale", "f2"), ("nibbles", "u1", 16)])
    weights["scale"] = (
        np.take_along_axis(plain, np.abs(plain).argmax(-1)[..., None], -1)[..., 0] / -8
    )
    scale = weights["scale"][..., None].astype("f8")
    steps = np.clip(np.floor(plain / scale + 8.5), 0, 15).astype("u1")
    weights["nibbles"] = steps[..., :16] | steps[..., 16:] << 4

    k = 32 * blocks
    b = normal(n, k)
    arguments = {"ne00": k, "nb01": 18 * blocks, "nb10": 4, "nb11": 4 * k, "ne0": m, "ne1": n}
    result = ggml(
        "kernel_mul_mm_q4_0_f32", arguments, [weights, b], (n, m), 1, 128, 8192,
        "--constant", "FC_mul_mm_bc_inp=false", "--constant", "FC_mul_mm_bc_out=false",
    )  # fmt: skip

    true = b @ ((steps - 8.0) * scale).reshape(m, k).T
    error = np.linalg.norm(result - true) / np.linalg.norm(true)
    assert error < 0.005
