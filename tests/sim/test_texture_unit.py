"""The texture unit against numpy. The oracle shares it, so `qualify` cannot check it."""

import numpy as np
import pytest
from machine_code import Handwritten, settled

RANDOM = np.random.default_rng(5)
SIZE = 8
TEXELS = RANDOM.random((SIZE, SIZE, 4)).astype("f4")
PADDING = {
    "clamp_to_edge": "edge",
    "repeat": "wrap",
    "mirrored_repeat": "symmetric",
    "clamp_to_border": "constant",
}

# Multiples of 1/256 of a texel, which the unit does not round.
U, V, W = (RANDOM.integers(-2048, 4096, (3, 256)) / 2048).astype("f4")

# The texture is at slot 1 of set 1, and the sampler at slot 1 of set 2.
SAMPLER = "mova1 a1.x, 10"
SAMPLE = f"{SAMPLER}; saml.base1 (f32)(xyzw)r2.x, r2.x, r2.z, t#1, a1.x"


@pytest.fixture
def texture(airlift, tmp_path):
    def run(body, data, settings, *columns, sampler="nearest", texel="float", **shape):
        argument = {"name": "t", "index": 0, "count": 1, "slot": 1, "used": True}
        shape = {"dimension": "2d"} | shape
        kernel = Handwritten(
            airlift, tmp_path, settled(body), samplers=[argument],
            textures=[argument | {"sets": [1, 3], "shape": shape, "texel": texel}],
        )  # fmt: skip
        (tmp_path / "t.bin").write_bytes(data.tobytes())
        binding = f"0={tmp_path / 't.bin'},dimension={shape['dimension']},{settings}"
        options = ["--texture", binding, "--sampler", f"0={sampler}"]
        return kernel.run(*columns, options=options).T

    return run


def at(texels, x, y, address="clamp_to_edge"):
    margin = 3 * SIZE
    padded = np.pad(texels, [(margin, margin), (margin, margin), (0, 0)], PADDING[address])
    return padded[y.astype(int) + margin, x.astype(int) + margin]


def bilinear(texels, address="clamp_to_edge"):
    x, y = U * len(texels) - 0.5, V * len(texels) - 0.5
    return sum(
        at(texels, np.floor(x) + i, np.floor(y) + j, address)
        * ((x % 1 if i else 1 - x % 1) * (y % 1 if j else 1 - y % 1))[:, None]
        for i in (0, 1)
        for j in (0, 1)
    )


@pytest.mark.parametrize("address", PADDING)
@pytest.mark.parametrize("linear", [False, True])
def test_filters_and_address_modes(texture, address, linear):
    sampler = f"{'linear' if linear else 'nearest'},address={address}"
    result = texture(SAMPLE, TEXELS, "format=rgba32float,size=8x8", U, V, sampler=sampler)
    nearest = at(TEXELS, np.floor(U * SIZE), np.floor(V * SIZE), address)
    assert np.allclose(result.view("f4"), bilinear(TEXELS, address) if linear else nearest)


LEVELS = np.concatenate([np.full((SIZE >> level) ** 2, level, "f4") for level in range(4)])
MIPS = "format=r32float,size=8x8,levels=4"
LOD = np.arange(-64, 192, dtype="f4") / 32


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        ("linear", 0 * LOD),
        ("linear,mip=nearest", np.clip(np.ceil(LOD - 0.5), 0, 3)),
        ("linear,mip=linear", np.clip(LOD, 0, 3)),
        ("nearest,mip=linear,min_lod=0.5,max_lod=2.25", np.clip(LOD, 0.5, 2.25)),
    ],
)
def test_levels(texture, sampler, expected):
    result = texture(SAMPLE, LEVELS, MIPS, U, V, LOD, sampler=sampler)
    assert np.allclose(result.view("f4")[:, 0], expected)


def test_the_level_follows_the_larger_derivative(texture):
    dx, dy = np.repeat([[1, 2, 0, 0.25], [0, 1, 4, 0.5]], 4, axis=1).astype("f4") / SIZE
    lane = np.arange(16)
    body = f"{SAMPLER}; sam.base1 (f32)(xyzw)r2.x, r2.x, t#1, a1.x"
    columns = (dx * (lane & 1)).astype("f4"), (dy * (lane >> 1 & 1)).astype("f4")
    result = texture(body, LEVELS, MIPS, *columns, sampler="linear,mip=linear")
    assert np.array_equal(result.view("f4")[:, 0], np.repeat([0, 1, 2, 0], 4))


def test_gather_order(texture):
    body = f"{SAMPLER}; gather4g.base1 (f32)(xyzw)r2.x, r2.x, t#1, a1.x"
    result = texture(body, TEXELS, "format=rgba32float,size=8x8", U, V)
    x, y = np.floor(U * SIZE - 0.5), np.floor(V * SIZE - 0.5)
    expected = [at(TEXELS, x + i, y + j)[:, 1] for i, j in [(0, 1), (1, 1), (1, 0), (0, 0)]]
    assert np.array_equal(result.view("f4").T, expected)


@pytest.mark.parametrize("name", ["less", "greater_equal", "not_equal"])
def test_comparing_comes_before_filtering(texture, name):
    depths = np.rint(TEXELS[..., :1] * 2) / 2
    body = f"{SAMPLER}; saml.s.base1 (f32)(x)r2.x, r2.x, r2.w, t#1, a1.x"
    result = texture(
        body, depths, "format=depth32float,size=8x8", U, V, np.full_like(U, 0.5),
        sampler=f"linear,compare={name}",
    )  # fmt: skip
    passes = getattr(np, name)(0.5, depths).astype("f4")
    assert np.allclose(result.view("f4")[:, 0], bilinear(passes)[:, 0])


def test_a_cube_that_holds_its_own_directions_gives_them_back_across_seams(texture):
    t, s = np.mgrid[-31:32:2, -31:32:2] / 32
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    cube = np.array([np.dstack([*face, 0 * one]) for face in faces])
    cube = (cube / np.linalg.norm(cube, axis=-1, keepdims=True)).astype("f4")

    directions = RANDOM.normal(size=(3, 256)).astype("f4")
    directions[1, :128] = directions[0, :128] * 0.995
    body = f"{SAMPLER}; saml.3d.base1 (f32)(xyzw)r2.x, r2.x, r2.w, t#1, a1.x"
    result = texture(
        body, cube, "format=rgba32float,size=32x32", *directions, sampler="linear", dimension="cube"
    )
    error = result.view("f4").T[:3] - directions / np.linalg.norm(directions, axis=0)
    assert np.abs(error).max() < 0.006


def test_a_volume_filters_along_all_axes(texture):
    volume = np.stack([*np.mgrid[0:8, 0:4, 0:2][::-1], np.zeros((8, 4, 2))], -1).astype("f4")
    body = f"{SAMPLER}; saml.3d.base1 (f32)(xyzw)r2.x, r2.x, r2.w, t#1, a1.x"
    result = texture(
        body, volume, "format=rgba32float,size=2x4x8", U, V, W, sampler="linear", dimension="3d"
    )
    expected = [np.clip(c * size - 0.5, 0, size - 1) for c, size in [(U, 2), (V, 4), (W, 8)]]
    assert np.allclose(result.view("f4").T[:3], expected, atol=1 / 256)


def test_layers_and_what_lies_out_of_bounds(texture):
    data = np.arange(1, 25, dtype="u2").reshape(3, 2, 4)
    layer, y, x = (axis.ravel().astype("i4") for axis in np.mgrid[0:4, -1:3, -2:6])
    body = "isam.a.base1 (u32)(xyzw)r2.x, r2.x, s#0, t#1"
    result = texture(
        body, data, "format=r16uint,size=4x2,layers=3", x, y, layer, texel="uint", array=True
    )
    assert np.array_equal(result[:, 0], np.pad(data, 2)[layer + 2, y + 2, x + 2])
    assert np.all(result[:, 1:] == [0, 0, 1])


BYTES = np.arange(256, dtype="u1")
UNIT = BYTES / 255
SRGB = np.where(UNIT <= 0.04045, UNIT / 12.92, ((UNIT + 0.055) / 1.055) ** 2.4)
FORMATS = {
    "rgba8unorm": (BYTES, UNIT),
    "bgra8unorm": (BYTES, UNIT.reshape(-1, 4)[:, [2, 1, 0, 3]]),
    "rgba8unorm_srgb": (BYTES, np.where(BYTES % 4 == 3, UNIT, SRGB)),
    "rgba8snorm": (BYTES.view("i1").clip(-127), BYTES.view("i1").clip(-127) / 127),
    "rgba16unorm": (BYTES * np.uint16(257), UNIT),
    "rgba16float": (UNIT.astype("f2"), UNIT.astype("f2")),
    "rgba8sint": (BYTES, BYTES.view("i1")),
}


@pytest.mark.parametrize("name", FORMATS)
def test_formats_decode_and_encode(texture, tmp_path, name):
    stored, values = FORMATS[name]
    texel, kind, dtype = ("int", "s32", "i4") if "sint" in name else ("float", "f32", "f4")
    values = values.reshape(-1, 4).astype(dtype)
    settings, shape = f"format={name},size=64", {"dimension": "1d", "texel": texel}

    load = f"ldib.b.typed.1d.{kind}.4.imm.base3 r2.x, r0.x, 1"
    assert np.allclose(
        texture(load, stored, settings, U[:64], **shape).view(dtype), values, 2e-7, 0
    )

    store = f"stib.b.typed.1d.{kind}.4.imm.base3 r2.x, r0.x, 1"
    texture(store, 0 * stored, settings, *values.T.copy(), **shape)
    assert (tmp_path / "texture0.bin").read_bytes() == stored.tobytes()


def test_a_store_saturates(texture, tmp_path):
    values = np.array([-1, 0.5, 2, np.nan], "f4")
    store = "stib.b.typed.1d.f32.1.imm.base3 r2.x, r0.x, 1"
    texture(store, BYTES[1:4], "format=r8unorm,size=3", values, dimension="1d")
    assert list((tmp_path / "texture0.bin").read_bytes()) == [0, 128, 255]
