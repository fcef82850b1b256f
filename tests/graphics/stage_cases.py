"""A module for every input and output of vertex and fragment functions."""

import re

from stage_source import (
    attribute,
    buffer,
    color,
    ir,
    module,
    sampler,
    texture,
    value,
    varying,
    varying_out,
    vector,
)
from texture_cases import SAMPLE, TEXTURE

POSITION = value("place", "float4", "position")
PLACE = attribute("place", "float4", 0)
WINDOW = value("window", "float4", "position", "center", "no_perspective")
TYPES = [
    "float",
    "float3",
    "half2",
    "half4",
    "int4",
    "uint2",
    "short3",
    "ushort",
    "char4",
    "uchar2",
]


def vertex(arguments, outputs, body=""):
    """Passes attribute 0 on as the position."""
    return module("vertex", [PLACE, *arguments], [POSITION, *outputs], body)


def shown(argument, metal, body="", **options):
    """A fragment function that returns its argument, or %r, as a colour."""
    return module("fragment", [argument], [color("r" if body else "a", metal)], body, **options)


def mode_of(metal):
    return () if metal.startswith(("float", "half")) else ("flat",)


def derivative(name, metal):
    type, suffix = ir(metal), {"float": "f32", "float3": "v3f32", "half2": "v2f16"}[metal]
    body = f"%square = fmul {type} %a, %a\n%r = call {type} @air.{name}.{suffix}({type} %square)"
    return shown(varying("a", metal), metal, body)


def interpolant(where, operand, perspective):
    argument = varying("a", "float2", "interpolation_function", perspective, type="p1")
    call = f"@air.interpolate_{where}_{perspective}.v2f32(p1 %a{operand})"
    return shown(argument, "float2", f"%r = call <2 x float> {call}")


def discarding(rest, arguments=()):
    """Discards every other column, and goes on."""
    body = f"""%x = extractelement <4 x float> %window, i32 0
               %column = fptoui float %x to i32
               %odd = trunc i32 %column to i1
               br i1 %odd, label %drop, label %keep
            drop:
               call void @air.discard_fragment()
               br label %keep
            keep:
               {rest}"""
    arguments = [WINDOW, varying("coord", "float2"), *arguments]
    return module("fragment", arguments, [color("r")], body)


def uber(branches):
    """A chain of optional layers, each chosen by a uniform and by the fragment."""
    body = "%c0 = shufflevector <2 x float> %coord, <2 x float> undef, <4 x i32> zeroinitializer\n"
    body += "br label %test0\n"
    for i in range(branches):
        sample = re.sub(r"%(pair|r)\b", rf"%\g<1>{i}", SAMPLE).replace("%coord", f"%uv{i}")
        body += f"""test{i}:
            %at{i} = getelementptr float, p2 %limits, i32 {i}
            %limit{i} = load float, p2 %at{i}
            %red{i} = extractelement <4 x float> %c{i}, i32 {i % 4}
            %on{i} = fcmp olt float %red{i}, %limit{i}
            br i1 %on{i}, label %layer{i}, label %next{i}
        layer{i}:
            %uv{i} = shufflevector <4 x float> %c{i}, <4 x float> undef, <2 x i32> <i32 1, i32 2>
            {sample}
            br label %next{i}
        next{i}:
            %c{i + 1} = phi <4 x float> [%c{i}, %test{i}], [%r{i}, %layer{i}]
            br label %test{i + 1}\n"""
    limits = buffer("limits", "float", 0, 4 * branches, 2, 4 * branches)
    arguments = [varying("coord", "float2"), *SAMPLED, limits]
    return module("fragment", arguments, [color(f"c{branches}")], body + f"test{branches}:")


TRANSFORM = """%column = load <4 x float>, p2 %matrix
               %next = getelementptr <4 x float>, p2 %matrix, i32 1
               %shift = load <4 x float>, p2 %next
               %scaled = fmul fast <4 x float> %a, %column
               %moved = fadd fast <4 x float> %scaled, %shift
               %place = fmul fast <4 x float> %moved, <float 3.0, float 5.0, float 7.0, float 1.0>
               %tint = fadd fast <4 x float> %a, <float 0.75, float 9.0, float 11.0, float 13.0>"""
IMPLICIT_SAMPLE = SAMPLE.replace("i1 true, float", "i1 false, float")
SAMPLED = [texture("t", TEXTURE), sampler("s")]
COUNT = """%old = call i32 @air.atomic.global.add.u.i32(p1 %total, i32 1, i32 0, i32 2, i1 true)
           %r = shufflevector <2 x float> %coord, <2 x float> undef, <4 x i32> zeroinitializer"""


def vertex_cases():
    names = [f"a{i}" for i in range(len(TYPES))]
    yield (
        "attributes",
        vertex(
            [attribute(name, type, 30 - 3 * i) for i, (name, type) in enumerate(zip(names, TYPES))],
            [varying_out(name, type) for name, type in zip(names, TYPES)],
        ),
    )
    yield (
        "most-attributes",
        vertex(
            [attribute(f"a{i}", "float4", i) for i in range(1, 31)],
            [varying_out(f"a{i}", "float4") for i in range(1, 31)],
        ),
    )

    ids = ["vertex_id", "instance_id", "base_vertex", "base_instance"]
    ids += ["amplification_id", "amplification_count"]
    for type in ("uint", "ushort"):
        arguments = [value(kind, type, kind) for kind in ids]
        yield f"ids-{type}", vertex(arguments, [varying_out(kind, type) for kind in ids])

    yield (
        "fixed-function",
        vertex(
            [
                attribute("size", "float", 1),
                attribute("layer", "uchar", 2),
                attribute("port", "uint", 3),
            ],
            [
                value("size", "float", "point_size"),
                value("layer", "uchar", "render_target_array_index"),
                value("port", "uint", "viewport_array_index"),
            ],
        ),
    )
    yield (
        "clip-distance",
        vertex([attribute("d", "float", 1)], [value("d", "float", "clip_distance")]),
    )

    body = "".join(
        f"%d{i} = fadd float %d, {i}.0\n"
        f"%all{i + 1} = insertvalue [7 x float] {f'%all{i}' if i else 'undef'}, float %d{i}, {i}\n"
        for i in range(7)
    )
    distances = value(
        "all7", "float", "clip_distance", "clip_distance_array_size", 7, type="[7 x float]"
    )
    yield "clip-distances", vertex([attribute("d", "float", 1)], [distances], body)

    for name, words in (("transform", ()), ("invariant", ("invariant",))):
        arguments = [attribute("a", "float4", 0), buffer("matrix", "float4", 0, 32, 2, 32)]
        outputs = [varying_out("tint", "float4"), value("place", "float4", "position", *words)]
        yield name, module("vertex", arguments, outputs, TRANSFORM)

    body = "%at = getelementptr i32, p1 %out, i32 %id\nstore i32 %id, p1 %at"
    arguments = [value("id", "uint", "vertex_id"), buffer("out", "uint", 0, 4)]
    yield "no-output", module("vertex", arguments, [], body)

    arguments = [attribute("coord", "float2", 1), texture("t", TEXTURE, 127), sampler("s", 15)]
    yield "texture", vertex(arguments, [varying_out("r", "float4")], SAMPLE)

    yield (
        "optional",
        vertex(
            [attribute("a", "float2", 1), attribute("b", "float", 2)],
            [varying_out("a", "float2").when(0), value("b", "float", "point_size").when(1)],
        ),
    )


def fragment_cases():
    for type in TYPES:
        yield f"varying-{type}", shown(varying("a", type, *mode_of(type)), type)
    yield "flat-float", shown(varying("a", "float2", "flat"), "float2")
    for perspective in ("perspective", "no_perspective"):
        for where in ("center", "centroid", "sample"):
            yield (
                f"{where}-{perspective}",
                shown(varying("a", "float3", where, perspective), "float3"),
            )
        for where, operand in [
            ("center", ""),
            ("centroid", ""),
            ("sample", ", i32 1"),
            ("offset", ", <2 x float> <float 0.25, float 0.875>"),
        ]:
            yield f"interpolant-{where}-{perspective}", interpolant(where, operand, perspective)

    yield "position", shown(value("a", "float4", "position", "center", "no_perspective"), "float4")
    yield "point-coord", shown(value("a", "float2", "point_coord"), "float2")
    for kind in ["sample_id", "sample_mask_in", "primitive_id", "amplification_id"]:
        yield kind, shown(value("a", "uint", kind), "uint")
    for kind in ["render_target_array_index", "viewport_array_index"]:
        yield kind, shown(value("a", "ushort", kind), "ushort")
    yield "facing", shown(value("a", "bool", "front_facing"), "uint", "%r = zext i1 %a to i32")
    for type in ("uint", "float"):
        yield f"facing-{type}", shown(value("a", type, "front_facing"), type)
    position = "%r = call <2 x float> @air.get_sample_position.v2f32(i32 7, i32 0)"
    yield "sample-index-wraps", shown(WINDOW, "float2", position)
    yield "sample-count", shown(WINDOW, "uint", "%r = call i32 @air.get_num_samples.i32(i32 0)")
    yield (
        "sample-position",
        shown(
            value("a", "uint", "sample_id"),
            "float2",
            "%r = call <2 x float> @air.get_sample_position.v2f32(i32 %a, i32 0)",
        ),
    )

    arguments = [varying(f"a{i}", type, *mode_of(type)) for i, type in enumerate(TYPES[:8])]
    outputs = [color(f"a{i}", type, 7 - i) for i, type in enumerate(TYPES[:8])]
    yield "eight-targets", module("fragment", arguments, outputs)

    body = "%sum0 = fadd <4 x float> %a0, zeroinitializer\n" + "".join(
        f"%sum{i} = fsub <4 x float> %a{i}, %sum{i - 1}\n" for i in range(1, 31)
    )
    arguments = [varying(f"a{i}", "float4") for i in range(31)]
    yield "most-varyings", module("fragment", arguments, [color("sum30")], body)

    body = vector("fixed", "float", 0.25, "%a", 1.0, 0.0) + vector(
        "all", "half", 1.0, 0.5, 0.0, 2.0
    )
    outputs = [color("fixed"), color("all", "half4", 1)]
    yield "constant-colors", module("fragment", [varying("a", "float")], outputs, body)

    arguments = [varying("a", "half4"), varying("b", "half4")]
    outputs = [color("a", "half4"), color("b", "half4", source=1)]
    yield "dual-source", module("fragment", arguments, outputs)

    arguments = [varying("z", "float"), varying("s", "uint", "flat"), varying("m", "uint", "flat")]
    outputs = [
        value("z", "float", "depth", "depth_qualifier", "greater"),
        value("s", "uint", "stencil"),
        value("m", "uint", "sample_mask"),
    ]
    yield "depth-stencil-mask", module("fragment", arguments, outputs)
    yield (
        "optional-depth-mask",
        module("fragment", arguments, [outputs[0].when(0), outputs[2].when(1)]),
    )

    for type in ("float4", "half4", "int2", "ushort4"):
        yield f"fetch-{type}", shown(value("a", type, "render_target", 2), type)
    for name in ("dfdx", "dfdy", "fwidth"):
        for type in ("float3", "half2"):
            yield f"{name}-{type}", derivative(name, type)

    body = """%slope = call <2 x float> @air.dfdx.v2f32(<2 x float> %coord)
              %r = shufflevector <2 x float> %slope, <2 x float> %coord, \
                   <4 x i32> <i32 0, i32 1, i32 2, i32 3>"""
    yield "discard-then-derive", discarding(body)
    yield "discard-then-sample", discarding(IMPLICIT_SAMPLE, SAMPLED)
    yield "discard-then-count", discarding(COUNT, [buffer("total", "uint", 0, 4)])

    arguments = [varying("coord", "float2"), buffer("total", "uint", 0, 4)]
    early = ['!"early_fragment_tests"']
    yield "early-tests", module("fragment", arguments, [], COUNT, attributes=early)

    body = (
        "%old = call float @air.atomic.global.add.f32(p1 %sum, float 1.0, i32 0, i32 2, i1 true)\n"
    )
    body += IMPLICIT_SAMPLE
    yield "float-atomic", discarding(body, [*SAMPLED, buffer("sum", "float", 0, 4)])

    for where in ("center", "centroid"):
        arguments = [varying("pad", "float"), varying("coord", "float2", where, "perspective")]
        outputs = [color("r"), color("pad", "float", 1)]
        yield f"prefetch-{where}", module("fragment", arguments + SAMPLED, outputs, IMPLICIT_SAMPLE)

    body = IMPLICIT_SAMPLE.replace("float 0.0, i32 0)", "float 1.0, i32 0)")
    arguments = [varying("coord", "float2"), *SAMPLED]
    yield "clamp-not-prefetched", module("fragment", arguments, [color("r")], body)

    arguments = [varying("a", "half4"), varying("b", "int4", "flat")]
    outputs = [color("a", "half4", 1).when(0), color("b", "int4", 2).when(1)]
    yield "optional-targets", module("fragment", arguments, outputs)


CASES = {f"vertex-{name}": text for name, text in vertex_cases()}
CASES |= {f"fragment-{name}": text for name, text in fragment_cases()}
