"""A random function as a whole AIR module: a kernel, a vertex or a fragment function."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from .expressions import REGION, ROOM, TEXTURE, Callee, Code, Traits, Writer
from .functions import Function, Program, helper
from .types import (
    BOOL,
    CONSTANT,
    DEVICE,
    I32,
    I64,
    THREAD,
    THREADGROUP,
    Number,
    Pointer,
    Value,
    any_type,
)

GROUP_SIZE = 64
MOST_LIVE = 250
RECORD = f"[{REGION} x i8]"
READ_ONLY = [Value(Pointer(CONSTANT), "%constants"), Value(Pointer(CONSTANT), "@table")]


def copy(code: Code, region: Value, source: Value) -> None:
    assert isinstance(region.type, Pointer)
    assert isinstance(source.type, Pointer)
    ends = [Value(end.type, f"align 16 {end.name}") for end in (region, source)]
    name = f"llvm.memcpy.p{region.type.space}.p{source.type.space}.i64"
    code.do(code.invocation("void", name, [*ends, I64.constant(REGION), BOOL.constant(0)]))


def kernel_regions(code: Code) -> list[Value]:
    """Private and threadgroup memory start as copies of the thread's device memory."""
    thread = code.cast("zext", Value(I32, "%thread"), I64)
    device = [
        code.element(Value(Pointer(DEVICE), name), RECORD, thread) for name in ("%first", "%second")
    ]
    private = code.alloca(RECORD)
    shared = code.element(Value(Pointer(THREADGROUP), "@shared"), RECORD, Value(I32, "%local"))
    copy(code, private, device[0])
    copy(code, shared, device[1])
    return [*device, private, shared, *READ_ONLY]


def graphics_regions(code: Code) -> list[Value]:
    """All are private, and only pose as other spaces until the module's text is made."""
    spaces = DEVICE, DEVICE, THREAD, THREADGROUP
    regions = [Value(Pointer(space), code.alloca(RECORD).name) for space in spaces]
    for region, source in zip(regions, READ_ONLY * 2, strict=True):
        copy(code, region, source)
    return [*regions, *READ_ONLY]


def first_variables(function: Function, random: Random) -> list[Value]:
    """A few of any type, or so many numbers that the registers run out."""
    code, (first, *_, constants, _) = function.code, function.regions
    word = code.emit(I32, f"load i32, {first}")
    variables = [code.binary("xor", word, code.binary("mul", Value(I32, "%thread"), 0x9E3779B1))]
    uniform = code.binary("mul", code.emit(I32, f"load i32, {constants}"), 0x85EBCA6B)
    for i in range(random.randint(2, 5)):
        seed = random.choice([variables[0], variables[0], uniform])
        variables.append(function.writer(f"variable {i}", [seed]).any(any_type(random)))

    chain = variables[0]
    for _ in range(random.randint(40, MOST_LIVE - len(variables)) * (random.random() < 0.1)):
        chain = code.binary("mul", code.binary("xor", chain, uniform), random.getrandbits(32) | 1)
        chain = code.binary("add", chain, code.binary("lshr", chain, 13))
        type_ = Number(random.choice([8, 16, 16, 32, 32, 32, 64]))
        variables.append(code.cast("sext" if type_.bits > 32 else "trunc", chain, type_))
    return variables


def exchange(writer: Writer) -> None:
    """Waits for the others, and reads what a neighbour has left."""
    code = writer.code
    across = writer.random.choice(["sum", "max", "prefix_exclusive_sum"])
    if writer.traits.crosses_lanes:
        writer.observe(code.call(I32, f"air.simd_{across}.u.i32", writer.variables[0]))
    code.do(code.invocation("void", "air.wg.barrier", [I32.constant(2), I32.constant(1)]))
    if not writer.traits.groups_stay_together:
        return  # part of a group may have left, and then its stores have no order
    after = code.binary("add", Value(I32, "%local"), writer.random.choice([1, 32]))
    neighbour = code.binary("urem", after, Value(I32, "%size"))
    writer.observe(code.element(Value(Pointer(THREADGROUP), "@shared"), RECORD, neighbour))


def return_result(writer: Writer, early: bool) -> None:
    code, result = writer.code, writer.variables[0]
    if writer.traits.stage == "kernel":
        place = code.element(Value(Pointer(DEVICE), "%results"), I32, Value(I32, "%thread"))
        code.do(f"store {result}, {place}")
        code.do("ret void")
        return

    # An implicit level of detail needs the whole quad, and may be inexact.
    color = "<4 x float> zeroinitializer"
    if writer.traits.stage == "fragment" and not early:
        color = f"<4 x float> {code.emit(I32, SAMPLE).name}"
    both = code.emit(I32, f"insertvalue {OUTPUTS} poison, {result}, 0")
    both = code.emit(I32, f"insertvalue {OUTPUTS} {both.name}, {color}, 1")
    code.do(f"ret {OUTPUTS} {both.name}")


def make_helpers(main: Function, random: Random) -> tuple[list[Callee], list[str]]:
    """Only kernels get any."""
    callees: list[Callee] = []
    texts = []
    for name in ["inner", "outer"][: random.choice([0, 0, 1, 2]) * (main.traits.stage == "kernel")]:
        callee = Callee(name, any_type(random), (I32, any_type(random), any_type(random)))
        code = Code(main.code.declarations)
        texts.append(helper(replace(main, name=name, code=code, callees=[*callees]), callee))
        callees.append(callee)
    return callees, texts


def in_private_memory(text: str) -> str:
    text = re.sub(r"(?<=addrspace\()[13](?=\))|(?<=\.p)[13]\b", "0", text)
    return text.replace(f"addrspace({TEXTURE})", "addrspace(1)")


def module(program: Program, for_a_cpu: bool = False) -> str:
    """For a CPU, it is a kernel whose threads can run one after another."""
    random = program.random("shape")
    stage = random.choice(["kernel"] * 4 + ["vertex", "fragment", "fragment"])
    together = stage == "kernel" and random.random() < 0.2
    traits = Traits(
        stage, together or (stage != "vertex" and random.random() < 0.3), together, True
    )
    if for_a_cpu:
        stage, traits = "kernel", Traits("kernel", False, False, False)
    code = Code(set())
    regions: Sequence[Value] = (kernel_regions if stage == "kernel" else graphics_regions)(code)

    main = Function(program, "main", code, regions, [], traits)
    main.callees, helpers = make_helpers(main, random)
    variables = first_variables(main, random)
    exchanges = (
        stage == "kernel"
        and not for_a_cpu
        and (together or random.random() < 0.2)
        and main.has("exchange")
    )

    def leave(writer: Writer, early: bool) -> None:
        for i, x in enumerate([] if early else [*writer.variables[1:], *regions[2:4]]):
            if main.has(f"result {i if i < 8 else i // 16 * 16 + 8}"):
                writer.observe(x)
        if exchanges:
            code.do(f"store {writer.variables[0]}, {regions[3]}")
        if exchanges and not early:
            exchange(writer)
        return_result(writer, early)

    body = main.body(variables, random.randint(1, 7), random.random() < 0.7, leave)
    declarations = "\n".join(code.declarations)
    if stage != "kernel":
        body, declarations = in_private_memory(body), in_private_memory(declarations)

    words = ", ".join(f"i32 {random.getrandbits(32)}" for _ in range(REGION // 4))
    return (COMMON + STAGES[stage]).format(
        table=f"[{REGION // 4} x i32] [{words}], align {ROOM}",
        shared=f"[{GROUP_SIZE * REGION} x i8] undef, align {ROOM}",
        helpers="\n".join(helpers),
        body=body,
        declarations="\n".join(sorted(set(declarations.splitlines()))),
        group_size=GROUP_SIZE,
        sized=f'!"air.buffer_size", i32 {REGION}, ' * (random.random() < 0.5),
    )


OUTPUTS = "<{i32, <4 x float>}>"
SAMPLE = f"""call <4 x float> @sample(ptr addrspace({TEXTURE}) %picture, \
ptr addrspace(2) %sampler, <2 x float> %place)"""

COMMON = """target triple = "air64-apple-macosx14.0.0"

@table = internal addrspace(2) constant {table}

{helpers}
{declarations}

!air.version = !{{!0}}
!0 = !{{i32 2, i32 6, i32 0}}
!2 = !{{i32 0, !"air.buffer", {sized}!"air.location_index", i32 3, i32 1, !"air.read"}}
"""

KERNEL = """
@shared = internal addrspace(3) global {shared}

define void @random(ptr addrspace(2) %constants, ptr addrspace(1) %first, ptr addrspace(1) %second,
    ptr addrspace(1) %results, i32 %thread, i32 %local, i32 %size) {{
{body}
}}

!air.kernel = !{{!1}}
!1 = !{{ptr @random, !{{}}, !{{!2, !3, !4, !5, !6, !7, !8}}, !9}}
!3 = !{{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}}
!4 = !{{i32 2, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write"}}
!5 = !{{i32 3, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write"}}
!6 = !{{i32 4, !"air.thread_position_in_grid"}}
!7 = !{{i32 5, !"air.thread_index_in_threadgroup"}}
!8 = !{{i32 6, !"air.threads_per_threadgroup"}}
!9 = !{{!"air.max_work_group_size", i32 {group_size}}}
"""

TEXTURE_ARGUMENT = """
!3 = !{{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read",
    !"air.arg_type_name", !"texture2d<uint, read>"}}
"""

VERTEX = """
define <{{i32, <4 x float>}}> @random(ptr addrspace(2) %constants, ptr addrspace(1) %texture,
    i32 %thread) {{
{body}
}}

!air.vertex = !{{!1}}
!1 = !{{ptr @random, !{{!5, !6}}, !{{!2, !3, !4}}}}
!4 = !{{i32 2, !"air.vertex_id", !"air.arg_type_name", !"uint"}}
!5 = !{{!"air.vertex_output", !"user(result)", !"air.arg_type_name", !"uint"}}
!6 = !{{!"air.position", !"air.arg_type_name", !"float4"}}
"""

FRAGMENT = """
define <{{i32, <4 x float>}}> @random(ptr addrspace(2) %constants, ptr addrspace(1) %texture,
    <2 x float> %place, ptr addrspace(1) %picture, ptr addrspace(2) %sampler, i32 %flat,
    <4 x float> %position) {{
  %x = extractelement <4 x float> %position, i32 0
  %y = extractelement <4 x float> %position, i32 1
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %start = mul i32 %row, %flat
  %thread = add i32 %start, %column
  br label %b0
{body}
}}

define internal void @maybe_discard(i3 %x) {{
  %chosen = icmp eq i3 %x, 3
  br i1 %chosen, label %discard, label %done
discard:
  call void @air.discard_fragment()
  br label %done
done:
  ret void
}}

define internal <4 x float> @sample(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %p) {{
  %both = call {{<4 x float>, i8}} @air.sample_texture_2d.v4f32(ptr addrspace(1) %t,
      ptr addrspace(2) %s, <2 x float> %p, i1 true, <2 x i32> zeroinitializer, i1 false,
      float 0.0, float 0.0, i32 0)
  %color = extractvalue {{<4 x float>, i8}} %both, 0
  ret <4 x float> %color
}}

declare void @air.discard_fragment()
declare {{<4 x float>, i8}} @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2),
    <2 x float>, i1, <2 x i32>, i1, float, float, i32) convergent

!air.fragment = !{{!1}}
!1 = !{{ptr @random, !{{!9, !10}}, !{{!2, !3, !4, !5, !6, !7, !8}}}}
!4 = !{{i32 2, !"air.fragment_input", !"user(place)", !"air.center", !"air.perspective",
    !"air.arg_type_name", !"float2"}}
!5 = !{{i32 3, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample",
    !"air.arg_type_name", !"texture2d<float, sample>"}}
!6 = !{{i32 4, !"air.sampler", !"air.location_index", i32 0, i32 1}}
!7 = !{{i32 5, !"air.fragment_input", !"user(flat)", !"air.flat", !"air.arg_type_name", !"uint"}}
!8 = !{{i32 6, !"air.position", !"air.center", !"air.no_perspective",
    !"air.arg_type_name", !"float4"}}
!9 = !{{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint"}}
!10 = !{{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float4"}}
"""

STAGES = {
    "kernel": KERNEL,
    "vertex": VERTEX + TEXTURE_ARGUMENT,
    "fragment": FRAGMENT + TEXTURE_ARGUMENT,
}
