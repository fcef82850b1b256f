"""What is wrong with a module, its metadata or a texture call is refused by name."""

# Its tables have one case on each line.
# ruff: noqa: E501

import json
import random
import re

import pytest
from stage_cases import PLACE, POSITION, WINDOW, shown, vertex
from stage_source import (
    attribute,
    buffer,
    color,
    compiled,
    module,
    sampler,
    texture,
    value,
    varying,
    varying_out,
)
from texture_cases import (
    CASES,
    DEPTH,
    PLAIN,
    TEXTURE,
    atomic,
    lookup,
    sampler_state,
    sampler_word,
)

GOOD = module("kernel", [buffer("out", "uint", 3, 4)], [], "store i32 1, p1 %out")
SAMPLING = lookup(PLAIN)


def edit(text, old, new):
    assert old in text
    return text.replace(old, new)


def kernel(*arguments, **options):
    return module("kernel", arguments, [], **options)


def fragment(*outputs, **options):
    arguments = [
        varying(output.name, "float4" if "<" in output.type else "float") for output in outputs
    ]
    return module("fragment", arguments, outputs, **options)


def with_option(option):
    return GOOD + f'!air.compile_options = !{{!9}}\n!9 = !{{!"air.compile.{option}"}}\n'


def with_state(word):
    return lookup(PLAIN, state=sampler_state(word))


def many_varyings(count, *more):
    body = "%sum0 = fadd <4 x float> %a0, %a0\n" + "".join(
        f"%sum{i} = fadd <4 x float> %a{i}, %sum{i - 1}\n" for i in range(1, count)
    )
    outputs = [
        color(f"sum{count - 1}"),
        *(color(v.name, m, 1 + i) for i, (v, m) in enumerate(more)),
    ]
    arguments = [*(varying(f"a{i}", "float4") for i in range(count)), *(v for v, _ in more)]
    return module("fragment", arguments, outputs, body)


SELF_NESTED = '!9 = !{!"air.struct_type_info", !9, i32 0, i32 4, i32 0, !"S", !"s"}'
DEPTH_OUT = value("z", "float", "depth", "depth_qualifier", "any")

# Name: code, exit code, a word of the message, module.
# fmt: off
REFUSALS = {
    "syntax": ("invalid-module", 3, "line:", edit(GOOD, "store", "stow")),
    "unverified": ("invalid-module", 3, "dominate", edit(GOOD, "store i32 1", "%a = add i32 %b, 1\n%b = add i32 1, 1\nstore i32 %a")),
    "triple": ("triple", 4, "x86_64", edit(GOOD, "air64", "x86_64")),
    "layout": ("triple", 4, "layout", 'target datalayout = "E-p:32:32"\n' + GOOD),
    "old": ("air-version", 4, "1.5", kernel(version=(1, 5))),
    "new": ("air-version", 4, "3.0", kernel(version=(3, 0))),
    "no-version": ("metadata", 4, "!air.version", edit(GOOD, "!air.version", "!other")),
    "denormals": ("denormals", 4, "denorms_enable", with_option("denorms_enable")),
    "option": ("metadata", 4, "time_travel", with_option("time_travel")),
    "no-entry": ("not-an-entry", 4, "air.kernel", edit(GOOD, "!air.kernel", "!other")),
    "listed-twice": ("metadata", 4, "twice", GOOD + "!air.vertex = !{!1}"),
    "extra-parameter": ("metadata", 4, "2 parameters", edit(GOOD, "%out)", "%out, i32 %more)")),
    "no-such-parameter": ("metadata", 4, "parameter 7", edit(GOOD, '!{i32 0, !"air.buffer"', '!{i32 7, !"air.buffer"')),
    "unknown-kind": ("argument", 4, "air.crystal_ball", kernel(value("a", "uint", "crystal_ball"))),
    "unknown-key": ("metadata", 4, "air.shiny", kernel(value("a", "uint", "threads_per_grid", "shiny"))),
    "unknown-attribute": ("metadata", 4, "air.shiny", kernel(attributes=['!{!"air.shiny"}'])),
    "not-utf8": ("metadata", 4, "UTF-8", edit(GOOD, '!"out"', '!"\\FF"')),
    "no-index": ("metadata", 4, "no location", kernel(value("s", "sampler", "sampler", type="p2"))),
    "buffer-31": ("metadata", 4, "0 to 30", kernel(buffer("a", "uint", 31, 4))),
    "texture-128": ("metadata", 4, "0 to 127", kernel(texture("a", f"array<{TEXTURE}, 2>", 127, 2, "ptr"))),
    "sampler-16": ("metadata", 4, "0 to 15", kernel(sampler("a", 16))),
    "target-8": ("metadata", 4, "0 to 7", fragment(color("a", index=8))),
    "same-buffer": ("metadata", 4, "same place", kernel(buffer("a", "uint", 1, 4), buffer("b", "uint", 1, 4, 2))),
    "same-target": ("metadata", 4, "same place", fragment(color("a"), color("b"))),
    "same-identity": ("metadata", 4, "same place", vertex([], [varying_out("place", "float4")] * 2)),
    "other-space": ("metadata", 4, "contradicts", edit(GOOD, 'address_space", i32 1', 'address_space", i32 2')),
    "float-id": ("metadata", 4, "`float`", kernel(value("a", "float", "thread_position_in_grid"))),
    "four-lanes": ("metadata", 4, "<4 x i32>", kernel(value("a", "uint4", "thread_position_in_grid"))),
    "short-position": ("metadata", 4, "<3 x float>", shown(value("a", "float3", "position"), "float3")),
    "misnamed-type": ("metadata", 4, "contradicts", shown(varying("a", "int4", type="<4 x float>"), "float4")),
    "buffer-array": ("argument", 4, "array", edit(GOOD, "i32 3, i32 1", "i32 3, i32 2")),
    "texture-type": ("argument", 4, "texture4d", kernel(texture("a", "texture4d<float, read>"))),
    "other-stage": ("argument", 4, "kernel", kernel(value("a", "uint", "vertex_id"))),
    "shared-in-vertex": ("argument", 4, "threadgroup", vertex([buffer("a", "uint", 0, 4, 3)], [])),
    "no-position": ("metadata", 4, "air.position", module("vertex", [PLACE], [varying_out("place", "float4")])),
    "no-identity": ("metadata", 4, "link", shown(value("a", "float4", "fragment_input"), "float4")),
    "early-depth": ("metadata", 4, "early", fragment(DEPTH_OUT, attributes=['!"early_fragment_tests"'])),
    "second-source": ("metadata", 4, "blend source", fragment(color("a", index=1), color("b", source=1))),
    "endless-struct": ("too-large", 3, "nest", kernel(buffer("a", "S", 0, 4, members="!9"), top=SELF_NESTED)),
    "mesh": ("mesh", 4, "mesh", edit(GOOD, "air.kernel", "air.mesh")),
    "object": ("mesh", 4, "object", edit(GOOD, "air.kernel", "air.object")),
    "intersection": ("ray-tracing", 4, "intersection", edit(GOOD, "air.kernel", "air.intersection")),
    "visible": ("function-pointer", 4, "visible", edit(GOOD, "air.kernel", "air.visible")),
    "patch": ("tessellation", 4, "air.patch", module("vertex", [PLACE], [POSITION], attributes=['!{!"air.patch", !"quad"}'])),
    "imageblock": ("imageblock", 4, "`a`", kernel(value("a", "B", "imageblock", '!"explicit"', type="p4"))),
    "structure": ("ray-tracing", 4, "acceleration", kernel(value("a", "S", "primitive_acceleration_structure", type="p1"))),
    "table": ("function-pointer", 4, "tables", kernel(value("a", "T", "visible_function_table", type="p1"))),
    "raster-order": ("argument", 4, "raster order", edit(GOOD, '!"air.read_write"', '!"air.raster_order_group", i32 0')),
    "unknown-shape": ("intrinsic", 4, "texture_4d", edit(SAMPLING, "sample_texture_2d", "sample_texture_4d")),
    "unknown-suffix": ("intrinsic", 4, "quickly", edit(SAMPLING, "2d.v4f32", "2d.quickly.v4f32")),
    "other-shape": ("signature", 4, "texture_3d", edit(SAMPLING, "sample_texture_2d", "sample_texture_3d")),
    "other-texel": ("signature", 4, "v4f16", edit(SAMPLING, "2d.v4f32", "2d.v4f16")),
    "sample-access": ("operand", 4, "access", edit(SAMPLING, "float 0.0, i32 0)", "float 0.0, i32 2)")),
    "depth-format": ("operand", 4, "depth format", edit(lookup(DEPTH[0]), "%s, i32 1", "%s, i32 0")),
    "channel": ("operand", 4, "channel", lookup(PLAIN, "gather", channel=4)),
    "order": ("operand", 4, "order", edit(atomic(PLAIN, "load"), "i32 0, i32 3)", "i32 5, i32 3)")),
    "kernel-derivative": ("intrinsic", 4, "only fragment", kernel(body="%r = call float @air.dfdx.f32(float 1.0)")),
    "bicubic": ("sampler", 4, "filter 2", with_state(sampler_word(mag=2))),
    "address-mode": ("sampler", 4, "address mode 5", with_state(sampler_word((5, 1, 1)))),
    "sampler-bits": ("sampler", 4, "unknown bits", with_state(sampler_word() | 1 << 61)),
    "optional-stencil": ("constant-needed", 4, "stencil", module("fragment", [varying("s", "uint")], [value("s", "uint", "stencil").when(0)])),
    "many-outputs": ("resources", 5, "32 outputs", vertex([attribute("a", "float", 1)], [varying_out("a", "float", f"v{i}") for i in range(32)])),
    "many-varyings": ("resources", 5, "124", many_varyings(32)),
    "many-inputs": ("resources", 5, "entries", many_varyings(31, (WINDOW, "float4"), (value("n", "uint", "sample_id"), "uint"))),
}
# fmt: on


@pytest.fixture(scope="module")
def refused(airlift, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    for name, (_, _, _, text) in REFUSALS.items():
        (folder / f"{name}.ll").write_text(text)
    result = airlift(folder, "-o", folder / "out", "--report", "-", "-j", 1, expect=3)
    assert not list(folder.glob("out/*/f.*"))
    return {
        row["input"].rsplit("/")[-1][:-3]: row for row in json.loads(result.stdout)["functions"]
    }


@pytest.mark.parametrize("name", REFUSALS)
def test_refusal(refused, name):
    code, exit_code, word, _ = REFUSALS[name]
    row = refused[name]
    assert (row.get("refusal", {}).get("code"), row["exit_code"]) == (code, exit_code), row
    assert word in row["refusal"]["message"]


def test_a_broken_entry_leaves_its_neighbour_alone(airlift, tmp_path):
    text = edit(GOOD, "!{!1}", "!{!1, !9}") + "define void @g(i32 %x) { ret void }\n"
    (tmp_path / "two.ll").write_text(text + "!9 = !{ptr @g, !{}, !{null}}")
    assert "[metadata]" in airlift(tmp_path / "two.ll", "-o", tmp_path / "out", expect=4).stderr
    assert [path.name for path in tmp_path.glob("out/*/*.bin")] == ["f.bin"]


def test_a_member_may_name_a_colour_target(airlift, tmp_path):
    members = '!{i32 0, i32 4, i32 0, !"float", !"red", !"air.render_target", i32 0}'
    description = compiled(airlift, tmp_path, kernel(buffer("a", "S", 0, 4, members=members)))
    assert [each["name"] for each in description["buffers"][0]["members"]] == ["red"]


def test_text_as_windows_saves_it(airlift, tmp_path):
    plain = compiled(airlift, tmp_path, GOOD)
    assert compiled(airlift, tmp_path, "\ufeff" + GOOD.replace("\n", "\r\n")) == plain


def test_any_operand_in_any_metadata_node(airlift, tmp_path):
    """Each of these modules compiles or is refused: none crashes a worker."""
    operand = re.compile(r'(?<=[{ ])(i32 \d+|!"[^"]*"|ptr @f|ptr addrspace\(2\) @[\w.]+)(?=[,}])')
    others = ["null", "!{}", "!{null}", '!""', "i32 -1", "i32 0", "i128 1", "float 1.0", "ptr @f"]
    others += ['!"air.texture"', '!"air.struct_type_info"', '!"air.location_index"', "ptr null"]
    chance = random.Random(5)

    for i in range(150):
        text = chance.choice([CASES["argument-buffer"], CASES["exclusive"], CASES["arrays"]])
        found = [m for m in operand.finditer(text) if m.start() > text.index("\n!air.version")]
        old = chance.choice(found)
        changed = text[: old.start()] + chance.choice(others) + text[old.end() :]
        (tmp_path / f"{i}.ll").write_text(changed)

    result = airlift(tmp_path, "-o", tmp_path / "out", "--report", "-", "-j", 1, expect=4)
    assert {row["exit_code"] for row in json.loads(result.stdout)["functions"]} == {0, 4}
