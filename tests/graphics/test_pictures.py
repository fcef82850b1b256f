"""Draws and dispatches through `airlift run`, against values that are worked out here."""

import json
import operator
import struct

import numpy as np
import pytest
import stage_cases
import texture_cases
from stage_cases import PLACE, POSITION, SAMPLED, WINDOW, shown, vertex
from stage_source import (
    ROOT,
    attribute,
    buffer,
    color,
    compiled,
    module,
    value,
    varying,
    varying_out,
    vector,
)
from texture_cases import DEPTH, SAMPLE, lookup, sampler_state, sampler_word

CASES = stage_cases.CASES | texture_cases.CASES
SIZE = 8
CORNERS = [(0, 0), (1, 0), (0, 1), (1, 1)]
QUAD = [[2 * u - 1, 1 - 2 * v, 0.5, 1] for u, v in CORNERS]


def centres(size=SIZE):
    """Each pixel's u and v."""
    steps = (np.arange(size) + 0.5) / size
    return np.meshgrid(steps, steps)


def saved(folder, name, data):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.tobytes())
    return folder / name


def picture(airlift, folder, attributes, *options, size=SIZE, **state):
    """Draws v.json and f.json over the target. `attributes` are (format, values)."""
    state = {"targets": [{"format": "rgba32float"}], "primitive": "triangle_strip", **state}
    state |= {
        "width": size,
        "height": size,
        "vertex_count": len(attributes and attributes[0][1]) or 4,
    }
    state["attributes"] = [
        {"index": i, "format": format, "values": values}
        for i, (format, values) in enumerate(attributes)
    ]
    draw = saved(folder, "draw.json", json.dumps(state).encode())
    airlift("run", folder / "v.json", folder / "f.json", "--draw", draw, "-o", folder, *options)
    return np.fromfile(folder / "target0.bin", np.float32).reshape(size, size, -1)


def pair(airlift, folder, vertex_text, fragment_text, *options):
    compiled(airlift, folder, vertex_text, *options, name="v")
    compiled(airlift, folder, fragment_text, *options)


def passing(name, metal):
    return vertex([attribute(name, metal, 1)], [varying_out(name, metal)])


@pytest.mark.parametrize("chip", ["a730", "a750"])
def test_varyings_link_by_identity(airlift, tmp_path, chip):
    """In another order, with one that nothing reads, and a half among them."""
    inputs = [
        attribute("uv", "float2", 1),
        attribute("spare", "float4", 2),
        attribute("h", "half", 3),
    ]
    outputs = [varying_out("spare", "float4"), varying_out("h", "half"), POSITION]
    first = module("vertex", [PLACE, *inputs], [*outputs, varying_out("uv", "float2")])
    body = """%u = extractelement <2 x float> %uv, i32 0
              %v = extractelement <2 x float> %uv, i32 1
              %wide = fpext half %h to float\n""" + vector("r", "float", "%v", "%wide", "%u", 1.0)
    second = module("fragment", [varying("uv", "float2"), varying("h", "half")], [color("r")], body)
    pair(airlift, tmp_path, first, second, "--chip", chip)

    attributes = [
        ("float4", QUAD),
        ("float2", CORNERS),
        ("float4", [[9] * 4] * 4),
        ("float", [0, 1 / 3] * 2),
    ]
    u, v = centres()
    half = (u * np.float16(1 / 3).item()).astype(np.float16)
    assert np.array_equal(
        picture(airlift, tmp_path, attributes), np.dstack([v, half, u, u * 0 + 1])
    )


def test_each_stage_has_its_own_bindings(airlift, tmp_path):
    """Both use buffer, texture and sampler 0."""
    arguments = [*SAMPLED, buffer("c", "float4", 0, 16, 2, 16)]
    body = SAMPLE.replace("%coord", "zeroinitializer")
    body += "\n%scale = load <4 x float>, p2 %c\n%own = fmul <4 x float> %r, %scale\n"
    first = vertex(arguments, [varying_out("own", "float4", "a")], body)
    body += "%sum = fadd <4 x float> %own, %a"
    pair(
        airlift,
        tmp_path,
        first,
        module("fragment", [varying("a", "float4"), *arguments], [color("sum")], body),
    )

    options = ["--sampler", "0=nearest"]
    for stage, number in (("vertex", 3), ("fragment", 50)):
        file = saved(tmp_path, stage, np.float32([number] * 4))
        options += ["--buffer", f"{stage}:0={file}"]
        options += ["--texture", f"{stage}:0={file},format=rgba32float,size=1x1"]
    assert (picture(airlift, tmp_path, [("float4", QUAD)], *options) == 3 * 3 + 50 * 50).all()


@pytest.mark.parametrize("mode", ["perspective", "no_perspective"])
def test_interpolation(airlift, tmp_path, mode):
    """The right edge is three times as far away as the left."""
    pair(
        airlift,
        tmp_path,
        passing("a", "float4"),
        shown(varying("a", "float4", "center", mode), "float4"),
    )
    far = [[each * (1 + 2 * u) for each in corner] for corner, (u, _) in zip(QUAD, CORNERS)]
    u, _ = centres()
    expected = u if mode == "no_perspective" else (u / 3) / (1 - u + u / 3)
    drawn = picture(airlift, tmp_path, [("float4", far), ("float", [0, 1, 0, 1])])
    assert np.allclose(drawn[..., 0], expected, atol=1e-6)


@pytest.mark.parametrize("mode", ["perspective", "no_perspective"])
def test_an_offset_counts_from_the_corner(airlift, tmp_path, mode):
    pair(airlift, tmp_path, passing("a", "float2"), CASES[f"fragment-interpolant-offset-{mode}"])
    drawn = picture(airlift, tmp_path, [("float4", QUAD), ("float2", CORNERS)])
    u, v = centres()
    assert np.allclose(drawn[..., :2], np.dstack([u - 0.25 / SIZE, v + 0.375 / SIZE]), atol=1e-5)


def test_position(airlift, tmp_path):
    pair(airlift, tmp_path, vertex([], []), CASES["fragment-position"])
    u, v = centres()
    drawn = picture(airlift, tmp_path, [("float4", (4 * np.array(QUAD)).tolist())])
    assert np.array_equal(drawn, np.dstack([u * SIZE, v * SIZE, u * 0 + 0.5, u * 0 + 0.25]))


@pytest.mark.parametrize(("front", "expected"), [("clockwise", 1), ("counter_clockwise", 0)])
def test_facing_declared_as_a_float(airlift, tmp_path, front, expected):
    pair(airlift, tmp_path, vertex([], []), CASES["fragment-facing-float"])
    assert (picture(airlift, tmp_path, [("float4", QUAD)], front=front)[..., 0] == expected).all()


def test_ids_declared_as_16_bits(airlift, tmp_path):
    kinds = ["vertex_id", "instance_id", "base_vertex", "base_instance"]
    body = vector("ids", "i16", *(f"%{kind}" for kind in kinds))
    body += """%slot = and i16 %vertex_id, 3
               %at = getelementptr <4 x i16>, p1 %out, i16 %slot
               store <4 x i16> %ids, p1 %at"""
    arguments = [*(value(kind, "ushort", kind) for kind in kinds), buffer("out", "ushort4", 0, 8)]
    compiled(airlift, tmp_path, module("vertex", arguments, [], body))

    state = {"vertex_count": 4, "base_vertex": 0x10010, "base_instance": 0x20007}
    draw = saved(tmp_path, "draw.json", json.dumps(state).encode())
    airlift(
        "run", tmp_path / "f.json", "--draw", draw, "--buffer", "0=zeros,size=32", "-o", tmp_path
    )
    ids = np.fromfile(tmp_path / "buffer0.bin", np.uint16).reshape(4, 4)
    assert ids.tolist() == [[16 + i, 7, 16, 7] for i in range(4)]


def test_discard_keeps_derivatives(airlift, tmp_path):
    pair(airlift, tmp_path, passing("coord", "float2"), CASES["fragment-discard-then-derive"])
    drawn = picture(airlift, tmp_path, [("float4", QUAD), ("float2", CORNERS)])
    assert (drawn[:, 0::2, 0] == 1 / SIZE).all()
    assert (drawn[:, 1::2] == 0).all()


@pytest.mark.parametrize(
    ("case", "type"), [("discard-then-count", np.uint32), ("float-atomic", np.float32)]
)
def test_helpers_and_discarded_fragments_write_nothing(airlift, tmp_path, case, type):
    pair(airlift, tmp_path, passing("coord", "float2"), CASES[f"fragment-{case}"])
    options = [
        "--buffer",
        "0=zeros,size=4",
        "--texture",
        "0=zeros,size=1x1",
        "--sampler",
        "0=linear",
    ]
    picture(
        airlift, tmp_path, [("float4", QUAD), ("float2", CORNERS)], *options, "--step-limit", 100000
    )
    assert np.fromfile(tmp_path / "buffer0.bin", type)[0] == SIZE * SIZE / 2


def test_a_discarded_fragment_is_a_helper(airlift, tmp_path):
    """Each kept fragment sees its neighbour's flag through a derivative."""
    body = """%helper = call i1 @air.simd_is_helper_thread()
              %flag = uitofp i1 %helper to float
              %slope = call float @air.dfdx.f32(float %flag)\n"""
    text = stage_cases.discarding(body + vector("r", "float", "%flag", "%slope", 0.0, 1.0))
    pair(airlift, tmp_path, passing("coord", "float2"), text)
    drawn = picture(airlift, tmp_path, [("float4", QUAD), ("float2", CORNERS)])
    assert (drawn[:, 0::2] == [0, 1, 0, 1]).all()


def test_derivatives_of_halves(airlift, tmp_path):
    body = """%slope = call half @air.dfdy.f16(half %a)
              %r = fpext half %slope to float"""
    pair(airlift, tmp_path, passing("a", "half"), shown(varying("a", "half"), "float", body))
    drawn = picture(airlift, tmp_path, [("float4", QUAD), ("float", [1, 1, 1000, 1000])])
    values = (1 + 999 * centres()[1]).astype(np.float16)
    assert np.array_equal(drawn[..., 0], (values[1::2] - values[0::2]).repeat(2, axis=0))


def test_framebuffer_fetch(airlift, tmp_path):
    """Each of three instances doubles the target, and adds its position."""
    body = "%twice = fadd <4 x float> %old, %old\n%r = fadd <4 x float> %twice, %window"
    arguments = [value("old", "float4", "render_target", 0), WINDOW]
    pair(airlift, tmp_path, vertex([], []), module("fragment", arguments, [color("r")], body))
    targets = [{"format": "rgba32float", "clear": [1, 1, 1, 1]}]
    drawn = picture(airlift, tmp_path, [("float4", QUAD)], instance_count=3, targets=targets)
    assert np.array_equal(drawn[..., 0], 8 + 7 * SIZE * centres()[0])


@pytest.mark.parametrize("first", [False, True])
def test_set_and_dynamic_constants_agree(airlift, tmp_path, first):
    """Two optional outputs share target 0."""
    body = vector("one", "float", 1.0, 1.0, 1.0, 1.0) + vector("two", "float", 2.0, 2.0, 2.0, 2.0)
    text = module("fragment", [], [color("one").when(0), color("two").when(1)], body)
    constants = ["--constant", f"c0={int(first)}", "--constant", f"c1={int(not first)}"]
    compiled(airlift, tmp_path, vertex([], []), name="v")

    for compiling, running in ((constants, []), ([], constants)):
        compiled(airlift, tmp_path, text, *compiling)
        assert (picture(airlift, tmp_path, [("float4", QUAD)], *running) == 2 - first).all()


def dispatch(airlift, folder, text, *options, compiling=()):
    """Sixteen threads, whose results are 16 bytes apart."""
    compiled(airlift, folder, text, *compiling)
    grid = ["--groups", 1, "--threadgroup", 16, "--buffer", "0=zeros,size=256"]
    airlift("run", folder / "f.json", *grid, "-o", folder, *options)
    return (folder / "buffer0.bin").read_bytes()


COMPARE_FUNCTIONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
COMPARE_FUNCTIONS += [lambda a, b: True, lambda a, b: False]


@pytest.mark.parametrize(
    ("number", "passes"), list(enumerate(COMPARE_FUNCTIONS, 1)), ids=range(1, 9)
)
def test_compare_function(airlift, tmp_path, number, passes):
    """The four references lie below, at and above the one texel."""
    state = sampler_state(sampler_word(compare=number))
    text = lookup(DEPTH[0], "sample_compare", ("true", "0.0"), state=state)
    references = [0.34375 * y - 0.390625 for y in range(4)]
    texel = saved(tmp_path, "texel", np.float32([references[2]]))
    result = dispatch(
        airlift, tmp_path, text, "--texture", f"3={texel},format=depth32float,size=1x1"
    )
    assert np.frombuffer(result, np.float32)[::16].tolist() == [
        passes(reference, references[2]) for reference in references
    ]


def test_half_texels_round_to_nearest_and_keep_denormals(airlift, tmp_path):
    texels = np.float32([1 + 3 / 2048, 1 + 1 / 2048, 65519, 3e-6, -1e-7, 2049.5, 0.3333, -0.7] * 8)
    texture = f"17={saved(tmp_path, 'texels', texels)},format=rgba32float,size=4x4"
    result = dispatch(airlift, tmp_path, CASES["read-half"], "--texture", texture)
    halves = np.frombuffer(result, np.float16).reshape(16, 8)[:, :4]
    assert halves.tobytes() == texels.astype(np.float16).tobytes()


def test_an_absent_texture_is_null(airlift, tmp_path):
    body = """%none = call p1 @air.get_null_texture_2d()
              %odd = trunc i32 %id to i1
              %either = select i1 %odd, p1 %none, p1 %t
              %null = call i1 @air.is_null_texture_2d(p1 %either)
              %r = zext i1 %null to i32"""
    text = texture_cases.kernel([SAMPLED[0].when(0)], body, "uint")
    for options, expected in (([], [1, 1]), (["--texture", "0=zeros,size=1x1"], [0, 1])):
        assert list(dispatch(airlift, tmp_path, text, *options)[0:32:16]) == expected


def test_a_constant_gives_the_index_and_the_count(airlift, tmp_path):
    """With c0 = 2, the array is textures 2 and 3."""
    body = """%at.t = getelementptr p1, ptr %t, i32 1
              %second = load p1, ptr %at.t
              %r = call i32 @air.get_width_texture_2d(p1 %second, i32 0)"""
    computed = '!"air.location_index", p2 @present0, p2 @present0'
    array = value("t", "array_ref<texture2d<float, read>>", "texture", computed, type="ptr")
    text = texture_cases.kernel([array.when(0)], body, "uint").replace('!"bool"', '!"uchar"')

    (tmp_path / "unset.ll").write_text(text)
    assert "c0" in airlift(tmp_path / "unset.ll", "-o", tmp_path / "out", expect=4).stderr

    textures = [word for i in (2, 3) for word in ("--texture", f"{i}=zeros,size={i + 10}x1")]
    assert dispatch(airlift, tmp_path, text, *textures, compiling=["--constant", "c0=2"])[0] == 13


def real_pair(airlift, folder, library, *names):
    for name, file in zip(names, "vf"):
        airlift(library, "--function", name, "-o", folder / f"{file}.bin")


def test_the_sprite_fixture(airlift, tmp_path):
    """It moves right by half the target, and its one clear texel is cut out."""
    fixture = ROOT / "fixtures/graphics/sprite.ll"
    real_pair(airlift, tmp_path, fixture, "sprite_vertex", "sprite_fragment")
    texels = np.float32([[[1, 0, 0, 1], [0, 1, 0, 1]], [[0, 0, 1, 1], [1, 1, 1, 0.25]]])
    drawn = picture(
        *[airlift, tmp_path, [("float2", [[-1, 1], [0, 1], [-1, 0], [0, 0]]), ("float2", CORNERS)]],
        *["--buffer", f"vertex:1={saved(tmp_path, 'shift', np.float32([1, 0]))}"],
        *["--buffer", f"fragment:1={saved(tmp_path, 'tint', np.float32([2, 2, 2, 2]))}"],
        *["--texture", f"0={saved(tmp_path, 'texels', texels)},format=rgba32float,size=2x2"],
    )
    expected = np.zeros((SIZE, SIZE, 4))
    expected[:4, 4:] = (2 * texels * (texels[..., 3:] > 0.5)).repeat(2, 0).repeat(2, 1)
    assert np.array_equal(drawn, expected)


def test_sdl_copies_a_tinted_texture(airlift, corpus, tmp_path):
    library = corpus("air/SDL/src/render/metal/SDL_shaders_metal_ios.h.0.metallib")
    real_pair(airlift, tmp_path, library, "SDL_Copy_vertex", "SDL_Copy_fragment")

    # The projection is from pixels, and the transform moves the sprite by (16, 8).
    projection = np.float32([[2 / 64, 0, 0, 0], [0, -2 / 64, 0, 0], [0, 0, 1, 0], [-1, 1, 0, 1]])
    transform = np.float32([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [16, 8, 0, 1]])
    rgb_texture_in_srgb = np.float32([0, 1, 1, 1] + [0] * 8)
    texels = np.random.default_rng(1).random((4, 4, 4), np.float32)
    texels[..., 3] = 1
    tint = [1, 0.5, 0.75, 1]
    drawn = picture(
        *[airlift, tmp_path],
        [
            ("float2", (32 * np.array(CORNERS)).tolist()),
            ("float4", [tint] * 4),
            ("float2", CORNERS),
        ],
        *["--buffer", f"vertex:2={saved(tmp_path, 'projection', projection)}"],
        *["--buffer", f"vertex:3={saved(tmp_path, 'transform', transform)}"],
        *["--buffer", f"fragment:0={saved(tmp_path, 'constants', rgb_texture_in_srgb)}"],
        *["--texture", f"0={saved(tmp_path, 'texels', texels)},format=rgba32float,size=4x4"],
        *["--sampler", "0=nearest"],
        size=64,
    )
    expected = np.zeros((64, 64, 4))
    expected[8:40, 16:48] = texels.repeat(8, 0).repeat(8, 1) * tint
    assert np.allclose(drawn, expected, atol=1e-6)


def test_pixelkit_draws_a_circle_with_an_edge(airlift, corpus, tmp_path):
    real_pair(airlift, tmp_path, corpus("air/PixelKit"), "quadVTX", "contentGeneratorCirclePIX")
    vertices = np.float32([[*corner[:2], *uv] for corner, uv in zip(QUAD, CORNERS)])
    radius, x, y, edge = 0.25, 0.125, 0.0625, 0.125
    inside, ring, outside = (1, 0.5, 0, 1), (1, 1, 1, 1), (0, 0, 0.5, 1)
    uniforms = struct.pack("<24f", radius, x, y, edge, *inside, *ring, *outside, 0, 1, *[0] * 6)
    drawn = picture(
        *[airlift, tmp_path, []],
        *["--buffer", f"vertex:0={saved(tmp_path, 'vertices', vertices)}"],
        *["--buffer", f"fragment:0={saved(tmp_path, 'uniforms', uniforms)}"],
        size=64,
    )
    u, v = centres(64)
    distance = np.hypot(u - 0.5 - x, 0.5 - v - y)[..., None]
    expected = np.where(distance < radius + edge / 2, ring, outside)
    assert np.array_equal(drawn, np.where(distance < radius - edge / 2, inside, expected))
