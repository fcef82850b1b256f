"""The description says what a driver must know, in the form of its schema."""

# Its tables have one case on each line.
# ruff: noqa: E501

import json
import re

import pytest
import stage_cases
import texture_cases
from stage_cases import POSITION, SAMPLED
from stage_source import (
    ROOT,
    SCHEMA,
    attribute,
    buffer,
    color,
    compiled,
    module,
    sampler,
    texture,
    varying,
)
from texture_cases import PLAIN, SAMPLE, TEXTURE, lookup, sampler_state, sampler_word

CASES = stage_cases.CASES | texture_cases.CASES


@pytest.fixture(scope="module")
def described(airlift, tmp_path_factory):
    """Every case, for the chip on which the preamble loads the immediates."""
    folder = tmp_path_factory.mktemp("described")
    for name, text in CASES.items():
        (folder / f"{name}.ll").write_text(text)
    airlift(folder, "-o", folder / "out", "--chip", "a750", "--emit", "bin,json", "-j", 1)
    return {name: json.loads((folder / f"out/{name}.ll/f.json").read_text()) for name in CASES}


def test_every_case_fits_the_schema(described):
    for description in described.values():
        SCHEMA.validate(description)
        assert description["program"]["immediates"]["words"] == []


def test_the_page_explains_every_key():
    keys = set(re.findall(r'"(\w+)": [{\[]', json.dumps(SCHEMA.schema)))
    keys -= {"properties", "required", "enum", "items", "oneOf", *SCHEMA.schema["$defs"]}
    page = (ROOT / "docs/abi.md").read_text()
    assert not {key for key in keys if not re.search(rf'[`".]{key}[`"]', page)}


def at(description, path):
    for step in path.split("."):
        description = description[int(step) if step.isdigit() else step]
    return description


# fmt: off
FACTS = [
    ("sample-texture_2d", "textures.0.sets", [1]),
    ("write-texture_2d", "textures.0.sets", [3]),
    ("write-level-texture_2d", "textures.0.sets", [4]),
    ("read-texture_cube", "textures.0.sets", [3]),
    ("read-depth_2d_ms_array", "textures.0.shape", {"dimension": "2d", "array": True, "multisample": True, "depth": True}),
    ("sample-ushort", "textures.0.texel", "ushort"),
    ("vertex-texture", "textures.0.slot", 137 + 127),
    ("vertex-texture", "samplers.0.slot", 65 + 15),
    ("arrays", "textures.0.count", 3),
    ("arrays", "indirect_sets", [1, 2]),
    ("exclusive", "textures.1.presence", "optional"),
    ("exclusive", "function_constants.1.state", "dynamic"),
    ("argument-buffer", "buffers.0.members.0.resource.members.0.resource.kind", "sampler"),
    ("argument-buffer", "buffers.0.members.0.resource.members.1.offset_bytes", 8),
    ("argument-buffer", "buffers.0.members.1.first_id", 1),
    ("argument-buffer", "buffers.0.members.1.members.0.resource.count", 2),
    ("vertex-invariant", "vertex.invariant", True),
    ("vertex-no-output", "vertex.writes_memory", True),
    ("vertex-no-output", "program.outputs", []),
    ("vertex-clip-distances", "binning_program.outputs.2.mask", 7),
    ("fragment-eight-targets", "program.outputs.2.half", True),
    ("fragment-constant-colors", "program.outputs.0.aliased_mask", 0b1101),
    ("fragment-dual-source", "fragment.dual_source", True),
    ("fragment-depth-stencil-mask", "fragment.depth_qualifier", "greater"),
    ("fragment-early-tests", "fragment.early_tests", True),
    ("fragment-early-tests", "fragment.writes_memory", True),
    ("fragment-discard-then-derive", "fragment.discards", True),
    ("fragment-discard-then-derive", "fragment.needs_helpers", True),
    ("fragment-center-perspective", "fragment.sample_shading", False),
    ("fragment-sample-perspective", "fragment.sample_shading", True),
    ("fragment-interpolant-sample-perspective", "fragment.sample_shading", False),
    ("fragment-fetch-half4", "fragment.fetched_targets", [{"index": 2, "slot": 131}]),
    ("fragment-prefetch-centroid", "fragment.prefetch_barycentric", "perspective_centroid"),
    ("fragment-prefetch-center", "fragment.prefetches.0.location", 1),
    ("fragment-clamp-not-prefetched", "fragment.prefetches", []),
]
# fmt: on


@pytest.mark.parametrize(("case", "path", "expected"), FACTS, ids=lambda each: str(each)[:30])
def test_fact(described, case, path, expected):
    assert at(described[case], path) == expected


def test_declared_is_told_from_used(airlift, tmp_path):
    idle = [texture("u", TEXTURE, 5), sampler("v", 5), buffer("w", "uint", 5, 4)]
    arguments = [varying("coord", "float2"), varying("spare", "float"), *SAMPLED, *idle]
    description = compiled(airlift, tmp_path, module("fragment", arguments, [color("r")], SAMPLE))
    lists = [description[key] for key in ("textures", "samplers", "buffers")]
    listed = [each for list in [*lists, description["fragment"]["varyings"]] for each in list]
    assert {each["name"] for each in listed if each["used"]} == {"t", "s", "coord"}
    assert {each["name"] for each in listed if not each["used"]} == {"u", "v", "w", "spare"}


def test_set_constants_remove_arguments(airlift, tmp_path):
    options = ["--constant", "c0=false", "--constant", "1=true"]
    description = compiled(airlift, tmp_path, CASES["exclusive"], *options)
    textures = [(each["presence"], each["used"]) for each in description["textures"]]
    assert textures == [("never", False), ("always", True)]
    assert [each["value"] for each in description["function_constants"]] == ["00", "01"]


def test_a_short_constant_buffer_is_read_further(airlift, tmp_path):
    body = "%scale = load <4 x float>, p2 %c\n%r = fmul <4 x float> %a, %scale"
    arguments = [varying("a", "float4"), buffer("c", "float4", 0, 16, 2, 16)]
    description = compiled(airlift, tmp_path, module("fragment", arguments, [color("r")], body))
    (copied,) = re.findall(r"ldc\.(\d+)\.k", (tmp_path / "f.asm").read_text())
    assert description["buffers"][0]["size_bytes"] == 16
    assert description["buffers"][0]["uniform"]["read_bytes"] == 16 * int(copied) == 64


def test_any_two_stages_fit_the_constant_file(airlift, tmp_path):
    """Each reads 8 KiB of constants, which is all that the two have."""
    body = lambda start, result: "".join(
        f"%at{i} = getelementptr <4 x float>, p2 %c, i32 {i}\n%c{i} = load <4 x float>, p2 %at{i}\n"
        f"%{result if i == 511 else f'x{i}'} = fsub <4 x float> %c{i}, %{f'x{i - 1}' if i else start}\n"
        for i in range(512)
    )
    constants = buffer("c", "float4", 0, 8192, 2, 8192)
    for text in (
        module("vertex", [attribute("a", "float4", 0), constants], [POSITION], body("a", "place")),
        module("fragment", [varying("a", "float4"), constants], [color("r")], body("a", "r")),
    ):
        assert 128 < compiled(airlift, tmp_path, text)["program"]["constants_vec4"] <= 256


# Adreno's fields, from Mesa's a6xx_descriptors.xml: word, first bit and width.
FIELDS = {
    "linear_mips": (0, 0, 1),
    "mag": (0, 1, 2),
    "min": (0, 3, 2),
    "wrap_s": (0, 5, 3),
    "wrap_t": (0, 8, 3),
    "wrap_r": (0, 11, 3),
    "anisotropy": (0, 14, 3),
    "bias": (0, 19, 13),
    "compare": (1, 1, 3),
    "pixels": (1, 5, 1),
    "no_mips": (1, 6, 1),
    "max_lod": (1, 8, 12),
    "min_lod": (1, 20, 12),
    "reduction": (2, 0, 2),
    "border": (2, 2, 2),
}
ADRENO_ORDER = ["never", "<", "==", "<=", ">", "!=", ">=", "always"]
METAL_ORDER = ["<", "<=", ">", ">=", "==", "!=", "always", "never"]

# Metal's word, the AIR version, the second word, and what the descriptor must hold.
SAMPLERS = [
    (sampler_word(), (2, 6), 0, {"wrap_s": 1, "mag": 0, "no_mips": 1, "max_lod": 32, "pixels": 0}),
    (sampler_word((0, 2, 3), pixel=1), (2, 0), 0, {"wrap_s": 3, "wrap_t": 0, "wrap_r": 2, "pixels": 1}),
    (sampler_word(mag=1, mip=2, lods=(0, 0)), (1, 8), 0, {"mag": 1, "min": 0, "linear_mips": 1, "max_lod": 4095}),
    (sampler_word(min=1, mip=1, lods=(0x3E00, 0x4400)), (2, 8), 0xBC00, {"min": 1, "no_mips": 0, "min_lod": 384, "max_lod": 1024, "bias": 8192 - 256}),
    (sampler_word(mag=1, min=1) | 7 << 20, (2, 8), 0, {"anisotropy": 3, "mag": 2, "min": 2}),
    (sampler_word((0, 0, 0)) | 2 << 56 | 1 << 58, (2, 8), 0, {"border": 3, "reduction": 1}),
    *((sampler_word(compare=1 + i), (2, 6), 0, {"compare": ADRENO_ORDER.index(name)}) for i, name in enumerate(METAL_ORDER)),
]  # fmt: skip


@pytest.mark.parametrize(("word", "version", "second", "expected"), SAMPLERS)
def test_constexpr_sampler(airlift, tmp_path, word, version, second, expected):
    text = lookup(PLAIN, version=version, state=sampler_state(word, version, second))
    (made,) = compiled(airlift, tmp_path, text)["constexpr_samplers"]
    field = lambda index, first, width: made["words"][index] >> first & (1 << width) - 1
    assert {name: field(*FIELDS[name]) for name in expected} == expected
    assert made["slot"] == 17
