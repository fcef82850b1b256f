"""A module for every operation on every shape of texture that has it."""

from dataclasses import dataclass

from stage_source import buffer, color, ir, module, sampler, texture, value, varying, vector


@dataclass(frozen=True)
class Shape:
    name: str  # as intrinsics have it
    axes: int

    @property
    def depth(self):
        return self.name.startswith("depth")

    def has(self, word):
        return word in self.name.split("_")

    def metal(self, texel, access):
        name = self.name.replace("_", "", 1).replace("buffer_1d", "_buffer")
        return f"{name}<{texel}, {access}>"


def shapes(*names):
    axes = lambda name: 1 if "1d" in name else 2 if "2d" in name else 3
    return [Shape(name, axes(name)) for name in names]


FLAT = shapes("texture_2d", "texture_2d_array", "texture_cube", "texture_cube_array")
DEPTH = shapes("depth_2d", "depth_2d_array", "depth_cube", "depth_cube_array")
LINES = shapes("texture_1d", "texture_1d_array")
MULTISAMPLE = shapes("texture_2d_ms", "texture_2d_ms_array", "depth_2d_ms", "depth_2d_ms_array")
VOLUME, BUFFER = shapes("texture_3d", "texture_buffer_1d")
PLAIN = FLAT[0]
SUFFIXES = {
    "float": "v4f32",
    "half": "v4f16",
    "int": "s.v4i32",
    "uint": "u.v4i32",
    "short": "s.v4i16",
    "ushort": "u.v4i16",
}


def lanes(element, count):
    return element if count == 1 else f"<{count} x {element}>"


def constant(element, *values):
    if len(values) == 1:
        return f"{element} {values[0]}"
    return f"{lanes(element, len(values))} <{', '.join(f'{element} {v}' for v in values)}>"


# Small integers %x, %y, %z and floats %u, %v, %w that differ between threads.
NUMBERS = """
%x = and i32 %id, 3
%high = lshr i32 %id, 2
%y = and i32 %high, 3
%z = lshr i32 %id, 4
%x.f = uitofp i32 %x to float
%y.f = uitofp i32 %y to float
%z.f = uitofp i32 %z to float
%u.0 = fmul float %x.f, 0.40625
%v.0 = fmul float %y.f, 0.34375
%w.0 = fmul float %z.f, 0.28125
%u = fadd float %u.0, -0.171875
%v = fadd float %v.0, -0.390625
%w = fadd float %w.0, -0.578125
"""


def kernel(arguments, body, result, version=(2, 6), top=""):
    """The body leaves a value of the Metal type `result` in %r, or none."""
    arguments = [*arguments, value("id", "uint", "thread_position_in_grid")]
    if result:
        arguments.append(buffer("out", "float4", 0, 16))
        body += f"""
            %at = getelementptr <4 x float>, p1 %out, i32 %id
            store {ir(result)} %r, p1 %at, align 4"""
    return module("kernel", arguments, [], NUMBERS + body, top, version)


def fragment(arguments, body, result, version=(2, 6), top=""):
    inputs = [varying("u", "float"), varying("v", "float"), varying("w", "float")]
    inputs += [varying("id", "uint", "flat")]
    body = "%z = and i32 %id, 3\n" + body
    return module("fragment", arguments + inputs, [color("r", result)], body, top, version)


def texel_call(name, result, operands, version):
    """From AIR 2.2 on, a texel comes with a residency code."""
    operands = ", ".join(operands)
    if version < (2, 2):
        return f"%r = call {ir(result)} @air.{name}({operands})\n"
    pair = f"{{{ir(result)}, i8}}"
    return f"%pair = call {pair} @air.{name}({operands})\n%r = extractvalue {pair} %pair, 0\n"


def lookup(
    shape,
    operation="sample",
    level=("true", "%w"),
    clamp="0.0",
    offset=(0, 0, 0),
    channel=0,
    texel="float",
    stage=kernel,
    version=(2, 6),
    state=None,
):
    """`level` is whether it is explicit and its value, or "grad". `state` is a constexpr one."""
    coord = lanes("float", shape.axes)
    handle, top = state or ("%s", "")
    operands = ["p1 %t", f"p2 {handle}", *["i32 1"] * shape.depth, f"{coord} %coord"]
    operands += ["i32 %z"] * shape.has("array") + ["float %v"] * ("compare" in operation)
    offsets = [f"i1 {str(shape.axes > 1).lower()}", constant("i32", *offset[: shape.axes])]
    offsets *= not shape.has("cube")
    clamps = [f"float {clamp}"] * (version >= (2, 2))

    gathers = operation.startswith("gather")
    if gathers:
        operands += offsets + [f"i32 {channel}"] * (not shape.depth)
    elif level == "grad":
        dx, dy = (0.25, 0.0625, 0.125)[: shape.axes], (0.03125, 0.5, 0.0)[: shape.axes]
        operands += [constant("float", *dx), constant("float", *dy), *clamps, *offsets]
    else:
        operands += [*offsets, f"i1 {level[0]}", f"float {level[1]}", *clamps]
    operands += ["i32 0"] * (version >= (2, 0))

    scalar = shape.depth and not gathers
    suffix = ("_grad." if level == "grad" else ".") + ("f32" if scalar else SUFFIXES[texel])
    result = "float" if scalar else texel + "4"
    body = vector("coord", "float", *["%u", "%v", "%w"][: shape.axes])
    body += texel_call(f"{operation}_{shape.name}{suffix}", result, operands, version)
    arguments = [texture("t", shape.metal(texel, "sample"), 3)] + [sampler("s", 2)] * (not state)
    return stage(arguments, body, result, version, top)


def place(shape, integer="i32"):
    """Instructions, and the operands that name a texel of each thread's own."""
    axes = 2 if shape.has("cube") else shape.axes
    cast = "bitcast" if integer == "i32" else "trunc"
    names = {"x": "%id" if axes == 1 else "%x", "y": "%y", "z": "%z"}
    if axes == 2 and not shape.has("array") and not shape.has("cube"):
        names["y"] = "%high"
    body = "".join(f"%{n}.n = {cast} i32 {v} to {integer}\n" for n, v in names.items())
    body += vector("coord", integer, *["%x.n", "%y.n", "%z.n"][:axes])
    body += f"%face = urem {integer} %z.n, 6\n%cube = udiv {integer} %z.n, 6\n"

    operands = [f"{lanes(integer, axes)} %coord"] + [f"{integer} %face"] * shape.has("cube")
    operands += [f"{integer} {'%cube' if shape.has('cube') else '%z.n'}"] * shape.has("array")
    return body, operands


def offsets_of(shape, integer="i32"):
    has_offset = shape.axes > 1 and not shape.has("cube") and not shape.has("ms")
    return [f"{lanes(integer, shape.axes)} zeroinitializer"] * has_offset


def read(shape, texel="float", lod="0", integer="i32", version=(2, 6), access="read"):
    body, where = place(shape, integer)
    body += f"%odd = and {integer} %x.n, 1\n"
    operands = ["p1 %t", *["i32 1"] * shape.depth, *where]
    if version >= (2, 8):
        body += "%s = call p2 @air.get_read_sampler()\n"
        operands = [operands[0], "p2 %s", *operands[1:], *offsets_of(shape, integer)]
    operands += [f"{integer} {'%odd' if shape.has('ms') else lod}"] * (shape != BUFFER)
    operands += [f"i32 {3 if access == 'read_write' else 1}"] * (version >= (2, 0))

    result = "float" if shape.depth else texel + "4"
    suffix = "i16." * (integer == "i16") + ("f32" if shape.depth else SUFFIXES[texel])
    body += texel_call(f"read_{shape.name}.{suffix}", result, operands, version)
    return kernel([texture("t", shape.metal(texel, access), 17)], body, result, version)


def write(shape, texel="float", lod="0", integer="i32"):
    body, where = place(shape, integer)
    type = ir(texel + "4")
    operands = [
        "p1 %t",
        *where,
        f"{type} %data",
        *[f"{integer} {lod}"] * (shape != BUFFER),
        "i32 2",
    ]
    body += f"""
        %odd = and {integer} %x.n, 1
        %from = getelementptr {type}, p1 %in, i32 %id
        %data = load {type}, p1 %from, align 4
        call void @air.write_{shape.name}.{"i16." * (integer == "i16")}{SUFFIXES[texel]}(%s)
    """.replace("%s)", ", ".join(operands) + ")")
    size = 8 if texel in ("half", "short", "ushort") else 16
    arguments = [texture("t", shape.metal(texel, "write"), 127), buffer("in", texel + "4", 1, size)]
    return kernel(arguments, body, None)


def update(version):
    """Writes a texel and reads it back."""
    body, where = place(PLAIN)
    where = ", ".join(["p1 %t", *where])
    access = ", i32 3" * (version >= (2, 0))
    body += f"""
        %old = call <4 x float> @air.read_texture_2d.v4f32({where}, i32 0{access})
        %new = shufflevector <4 x float> %old, <4 x float> undef, {constant("i32", 3, 2, 1, 0)}
        call void @air.write_texture_2d.v4f32({where}, <4 x float> %new, i32 0{access})
        call void @air.fence_texture_2d(p1 %t)
        %r = call <4 x float> @air.read_texture_2d.v4f32({where}, i32 0{access})"""
    return kernel([texture("t", PLAIN.metal("float", "read_write"))], body, "float4", version)


def atomic(shape, operation, texel="uint"):
    body, where = place(shape)
    where = ", ".join(["p1 %t", *where, *offsets_of(shape)])
    name = f"@air.atomic_{operation}_explicit_{shape.name}.{SUFFIXES[texel]}"
    body += "%signed = sub i32 %id, 20\n" + vector("data", "i32", "%signed", 0, 0, 0)

    if operation == "store":
        body += f"call void {name}({where}, <4 x i32> %data, i32 0, i32 3)\n%r = add i32 0, 0"
    elif operation == "compare_exchange_weak":
        load = name.replace(operation, "load")
        body += f"""
            %expected = alloca <4 x i32>
            %seen = call <4 x i32> {load}({where}, i32 0, i32 3)
            {vector("error", "i32", "%x", 0, 0, 0)}
            %guess = add <4 x i32> %seen, %error
            store <4 x i32> %guess, ptr %expected
            %won = call i1 {name}({where}, ptr %expected, <4 x i32> %data, i32 0, i32 0, i32 3)
            %found = load i32, ptr %expected
            %bit = zext i1 %won to i32
            %r = add i32 %found, %bit"""
    else:
        data = "" if operation == "load" else ", <4 x i32> %data"
        body += f"%old = call <4 x i32> {name}({where}{data}, i32 0, i32 3)\n"
        body += "%r = extractelement <4 x i32> %old, i32 0"
    return kernel([texture("t", shape.metal(texel, "read_write"))], body, "uint")


def queries(shape):
    """All of them, weighted into one number."""
    has_levels = not shape.has("ms") and shape != BUFFER
    lod = ", i32 " + ("0" if shape.axes == 1 else "%level")
    axes = ["width", "height", "depth"][: 2 if shape.has("cube") else shape.axes]
    calls = [(axis, lod * has_levels) for axis in axes]
    calls += [("array_size", "")] * shape.has("array") + [("num_mip_levels", "")] * has_levels
    calls += [("num_samples", "")] * shape.has("ms")

    body = f"%null = call i1 @air.is_null_{shape.name}(p1 %t)\n%sum0 = zext i1 %null to i32\n"
    if has_levels:
        body += f"%levels = call i32 @air.get_num_mip_levels_{shape.name}(p1 %t)\n"
        body += "%level = urem i32 %id, %levels\n"
    for i, (what, operand) in enumerate(calls):
        body += f"""%q{i} = call i32 @air.get_{what}_{shape.name}(p1 %t{operand})
                    %scaled{i} = mul i32 %sum{i}, 67
                    %sum{i + 1} = add i32 %scaled{i}, %q{i}\n"""
    body += f"%r = add i32 %sum{len(calls)}, 0"
    return kernel([texture("t", shape.metal("float", "read"))], body, "uint")


def level_of_detail(shape, which):
    body = vector("coord", "float", *["%u", "%v", "%w"][: shape.axes])
    operands = f"p1 %t, p2 %s, {lanes('float', shape.axes)} %coord, i32 0"
    body += f"%r = call float @air.calculate_{which}_lod_{shape.name}({operands})"
    return fragment([texture("t", shape.metal("float", "sample")), sampler("s")], body, "float")


def sampler_state(word, version=(2, 6), second=0):
    """The operand and the globals for a constexpr sampler, as that version writes one."""
    signed = (word | 1 << 63) - (1 << 64)
    if version < (2, 0):
        return f"inttoptr (i64 {signed} to p2)", ""
    contents = f"[2 x i64] [i64 {word}, i64 {second}]" if version >= (2, 8) else f"i64 {signed}"
    return (
        "@__air_sampler_state",
        f"@__air_sampler_state = internal addrspace(2) constant {contents}\n"
        '!air.sampler_states = !{!50}\n!50 = !{!"air.sampler_state", p2 @__air_sampler_state}',
    )


def sampler_word(address=(1, 1, 1), mag=0, min=0, mip=0, pixel=0, compare=8, lods=(0, 0x7BFF)):
    word = sum(mode << 3 * axis for axis, mode in enumerate(address))
    word |= mag << 9 | min << 11 | mip << 13 | pixel << 15 | compare << 16
    return word | lods[0] << 24 | lods[1] << 40


SAMPLE = """%pair = call {<4 x float>, i8} @air.sample_texture_2d.v4f32(p1 %t, p2 %s, \
<2 x float> %coord, i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, float 0.0, i32 0)
%r = extractvalue {<4 x float>, i8} %pair, 0"""
COORD = vector("coord", "float", "%u", "%v")
TEXTURE = "texture2d<float, sample>"


def arrays():
    """Each thread picks its own texture and sampler."""
    body = """%t.i = urem i32 %id, 3
              %t.at = getelementptr p1, ptr %textures, i32 %t.i
              %t = load p1, ptr %t.at
              %s.i = and i32 %y, 1
              %s.at = getelementptr p2, ptr %samplers, i32 %s.i
              %s = load p2, ptr %s.at\n"""
    arguments = [texture("textures", f"array<{TEXTURE}, 3>", 4, 3, "ptr")]
    return kernel(arguments + [sampler("samplers", 1, 2, "ptr")], body + COORD + SAMPLE, "float4")


def array_by_value():
    body = """%a = extractvalue {[2 x p1]} %textures, 0, 0
              %b = extractvalue {[2 x p1]} %textures, 0, 1
              %odd = trunc i32 %id to i1
              %t = select i1 %odd, p1 %a, p1 %b\n"""
    arguments = [texture("textures", f"array<{TEXTURE}, 2>", 4, 2, "{[2 x p1]}"), sampler("s")]
    return kernel(arguments, body + COORD + SAMPLE, "float4")


def chosen():
    body = "%odd = trunc i32 %id to i1\n%t = select i1 %odd, p1 %a, p1 %b\n"
    arguments = [texture("a", TEXTURE, 0), texture("b", TEXTURE, 100), sampler("s")]
    return kernel(arguments, body + COORD + SAMPLE, "float4")


def argument_buffer():
    """struct Scene { Material *material; Inner { texture2d maps[2]; } inner; };
    struct Material { sampler filter; float gain; };"""

    def member(offset, size, length, type, resource):
        described = f'i32 {offset}, i32 {size}, i32 {length}, !"{type}", !"{resource.name}"'
        return f'{described}, !"air.indirect_argument", {resource.node(0)}'

    gain = value("gain", "float", "indirect_constant", "location_index", 1, 1)
    material = f"!{{{member(0, 8, 0, 'sampler', sampler('filter'))}, "
    material += f"{member(8, 4, 0, 'float', gain)}}}"
    pointer = buffer("material", "Material", 0, 16, 2, members=material, kind="indirect_buffer")
    inner = f"!{{{member(0, 8, 2, TEXTURE, texture('maps', TEXTURE, 0, 2))}}}"
    scene = f"""!{{{member(0, 8, 0, "Material", pointer)}, !"air.struct_type_info", {inner},
        i32 8, i32 16, i32 0, !"Inner", !"inner", !"air.indirect_argument", i32 1}}"""

    body = """%material = load p2, p2 %scene
              %s = load p2, p2 %material
              %t.i = and i32 %id, 1
              %t.at = getelementptr {p2, [2 x p1]}, p2 %scene, i32 0, i32 1, i32 %t.i
              %t = load p1, p2 %t.at\n"""
    arguments = [buffer("scene", "Scene", 1, 24, 2, 24, scene, "indirect_buffer")]
    return kernel(arguments, body + COORD + SAMPLE, "float4")


def exclusive():
    """Two shapes at one index, as ANGLE has them."""
    body = """%flag = load i8, p2 @present0
              %flat = icmp ne i8 %flag, 0
              br i1 %flat, label %two, label %other
           two:
              %width = call i32 @air.get_width_texture_2d(p1 %a, i32 0)
              br label %end
           other:
              %flag1 = load i8, p2 @present1
              %solid = icmp ne i8 %flag1, 0
              br i1 %solid, label %three, label %end
           three:
              %depth = call i32 @air.get_depth_texture_3d(p1 %b, i32 0)
              br label %end
           end:
              %r = phi i32 [%width, %two], [%depth, %three], [0, %other]"""
    arguments = [texture("a", TEXTURE).when(0), texture("b", "texture3d<float, read>").when(1)]
    return kernel(arguments, body, "uint")


IMPLICIT = ("false", "0.0")
OLD = [(1, 8), (2, 0), (2, 2)]
ATOMICS = ["load", "store", "exchange", "compare_exchange_weak"]
ATOMICS += [f"fetch_{each}" for each in ("add", "sub", "and", "or", "xor", "min", "max")]


def cases():
    for shape in FLAT + DEPTH + LINES + [VOLUME]:
        yield f"sample-{shape.name}", lookup(shape, level=IMPLICIT, stage=fragment)
        yield f"read-{shape.name}", read(shape, version=(2, 8))
    for shape in FLAT + DEPTH + [VOLUME]:
        yield f"level-{shape.name}", lookup(shape, offset=(-8, 7, 2))
        yield f"gradient-{shape.name}", lookup(shape, level="grad", offset=(1, -2, 3))
    for shape in DEPTH:
        yield f"compare-{shape.name}", lookup(shape, "sample_compare", offset=(1, -1))
        yield f"gather-compare-{shape.name}", lookup(shape, "gather_compare")
    for channel, shape in enumerate(FLAT + DEPTH):
        yield f"gather-{shape.name}", lookup(shape, "gather", offset=(2, -3), channel=channel)
    for shape in [PLAIN, FLAT[1], FLAT[2], VOLUME]:
        yield f"bias-{shape.name}", lookup(shape, level=("false", "1.5"), stage=fragment)
        yield f"read-level-{shape.name}", read(shape, lod="%odd", integer="i16")
        yield f"write-level-{shape.name}", write(shape, lod="%odd", integer="i16")
        yield f"clamped-lod-{shape.name}", level_of_detail(shape, "clamped")
    for shape in MULTISAMPLE + [BUFFER]:
        yield f"read-{shape.name}", read(shape, version=(2, 8))
    for shape in FLAT + LINES + [VOLUME, BUFFER]:
        yield f"write-{shape.name}", write(shape)
        yield f"read-write-{shape.name}", read(shape, access="read_write")
        yield f"atomic-{shape.name}", atomic(shape, "fetch_add")
    for shape in FLAT + DEPTH[:1] + LINES + MULTISAMPLE[:2] + [VOLUME, BUFFER]:
        yield f"queries-{shape.name}", queries(shape)
    for texel in list(SUFFIXES)[1:]:
        yield f"sample-{texel}", lookup(PLAIN, texel=texel)
        yield f"read-{texel}", read(PLAIN, texel)
        yield f"write-{texel}", write(PLAIN, texel)
    for operation in ATOMICS:
        yield f"atomic-{operation}", atomic(PLAIN, operation)
    for version in OLD:
        tag = "{}-{}".format(*version)
        yield f"sample-air-{tag}", lookup(DEPTH[1], version=version)
        yield f"gradient-air-{tag}", lookup(PLAIN, level="grad", version=version)
        yield f"read-air-{tag}", read(FLAT[1], version=version)
    for version in [(1, 8), (2, 0), (2, 8)]:
        word = sampler_word((2, 3, 0), 1, 0, 2, lods=(0, 0x7BFF * (version > (2,))))
        state = sampler_state(word, version)
        yield "constexpr-air-{}-{}".format(*version), lookup(VOLUME, version=version, state=state)

    yield "unclamped-lod", level_of_detail(PLAIN, "unclamped")
    yield "clamp", lookup(PLAIN, level=IMPLICIT, clamp="1.5", stage=fragment)
    yield "clamp-bias", lookup(PLAIN, level=("false", "-1.0"), clamp="1.5", stage=fragment)
    yield "clamp-gradient", lookup(PLAIN, level="grad", clamp="2.25")
    yield "compare-implicit", lookup(DEPTH[0], "sample_compare", IMPLICIT, stage=fragment)
    yield "compare-gradient", lookup(DEPTH[1], "sample_compare", "grad")
    yield "implicit-in-kernel", lookup(PLAIN, level=IMPLICIT)
    yield "atomic-signed-min", atomic(PLAIN, "fetch_min", "int")
    yield "atomic-signed-max", atomic(PLAIN, "fetch_max", "int")
    yield "update", update((2, 1))
    yield "update-air-1", update((1, 11))
    yield "arrays", arrays()
    yield "array-by-value", array_by_value()
    yield "chosen", chosen()
    yield "argument-buffer", argument_buffer()
    yield "exclusive", exclusive()


CASES = dict(cases())
