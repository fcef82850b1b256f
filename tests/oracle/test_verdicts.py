"""Wrong binaries are caught and replayed, and nothing unproven is called a pass."""

import json
import re

import pytest
from oracle_support import finish, impostor, kernel

SIZE = "%n = load i32, p2 %args"
FLAGS = f"{SIZE}; %f = lshr i32 %n, 19; %m = and i32 %f, 63; %c = icmp eq i32 %m, 43"
ROWS = (
    f"{SIZE}; %s.at = getelementptr i64, p2 %args, i32 1; %stride = load i64, p2 %s.at; "
    "%row = zext i32 %id to i64; %offset = mul i64 %row, %stride; "
    "%start = getelementptr i8, p1 %out, i64 %offset; br label %a; "
    "a:; %i = phi i32 [0, %entry], [%j, %a]; %p = getelementptr <4 x i32>, p1 %start, i32 %i; "
    "%v = insertelement <4 x i32> zeroinitializer, i32 %x, i32 2; store <4 x i32> %v, p1 %p; "
    "%j = add i32 %i, 1; %c = icmp slt i32 %j, %n; br i1 %c, label %a, label %b; b:"
)
ARGUMENTS = "; ".join(
    f"%a{i}.at = getelementptr i32, p2 %args, i32 {i}; %a{i} = load i32, p2 %a{i}.at"
    for i in range(7)
)
# %plane is large and the load in bounds only if %a0 is vast and the others are tiny.
PLANES = (
    f"{ARGUMENTS}; %c = icmp slt i32 %id, %a0; br i1 %c, label %a, label %b; b:; ret void; a:; "
    "%column = udiv i32 %id, %a1; %row = udiv i32 %column, %a2; %plane = udiv i32 %row, %a3; "
    "%kept = and i32 %plane, -1; %area = mul nsw i32 %a4, %a5; %size = mul nsw i32 %area, %a6; "
    "%start = mul nsw i32 %kept, %size; %p = getelementptr [64 x i32], p1 %in, i32 %start; "
    "%r = load i32, p1 %p"
)
# Only a float with few bits is halfway between two bfloats, and only a sum of such is exact.
TIE = (
    "%v.at = getelementptr [2 x <4 x float>], p2 %args, i32 %id; %v = load <4 x float>, p2 %v.at; "
    "%w.at = getelementptr <4 x float>, p2 %v.at, i32 1; %w = load <4 x float>, p2 %w.at; "
    "%t = call fast float @air.dot.v4f32(<4 x float> %v, <4 x float> %w); "
    "%b = bitcast float %t to i32; %high = lshr i32 %b, 16; %odd = and i32 %high, 1; "
    "%up = add i32 %b, 32767; %even = add i32 %up, %odd; %r = lshr i32 %even, 16"
)
FMA = "%r = call float @air.fma.f32(float %x, float %y, float %z)"

# The type, a body, and a change that makes it wrong.
KERNELS = {
    "signedness": ("i32", "%r = lshr i32 %x, 3", "lshr", "ashr"),
    "an edge value": ("i32", "%c = icmp sgt i32 %x, 0; %r = zext i1 %c to i32", "sgt", "sge"),
    "one case of a bit field": (
        "i32",
        f"{FLAGS}; %r = select i1 %c, i32 %y, i32 %x",
        "i32 %y,",
        "i32 %z,",
    ),
    "a magic number": (
        "i32",
        f"{SIZE}; %c = icmp eq i32 %n, 70001; %r = select i1 %c, i32 5, i32 %x",
        "i32 5,",
        "i32 6,",
    ),
    "one row too many": ("i32", ROWS, "slt", "sle"),
    "the upper half of a quotient's product": ("i32", PLANES, "%plane, -1", "%plane, 65535"),
    "a stray write": (
        "i32",
        "%p = getelementptr i64, p1 %out, i32 %id; store i16 0, p1 %p",
        "i16 0",
        "i24 0",
    ),
    "the largest threadgroup": ("i32", "%r = and i32 %local, 1023", "1023", "511"),
    "a missing barrier": (
        "i32",
        "store i32 %x, p3 %own; call void @air.wg.barrier(i32 2, i32 1); "
        "%n = xor i32 %local, 128; "
        "%p = getelementptr i32, p3 @shared, i32 %n; %r = load i32, p3 %p",
        "call void @air.wg.barrier(i32 2, i32 1)",
        "",
    ),
    "a tie in a sum's rounding": ("i32", TIE, "%high, 1", "%high, 0"),
    "a fast quotient": ("float", "%r = fdiv float %x, %y", "fdiv", "fdiv fast"),
    "an unfused fma": ("float", FMA, "air.fma", "llvm.fmuladd"),
    "a fast sine": ("float", "%r = call float @air.sin.f32(float %x)", "air.", "air.fast_"),
    "the sign of zero": ("float", "%r = fadd float %x, 0.0", "0.0", "-0.0"),
    "a constant's 20th bit": (
        "float",
        "%s = fmul fast float %x, %y; %r = fmul fast float %s, 1.5",
        "1.5",
        "0x3FF8000100000000",
    ),
}


@pytest.mark.parametrize(("kind", "body", "right", "wrong"), KERNELS.values(), ids=KERNELS)
def test_a_wrong_kernel_is_caught(tmp_path, kind, body, right, wrong):
    original, other = (kernel(text, kind=kind) for text in (body, body.replace(right, wrong)))
    assert impostor(tmp_path, original, original)["verdict"] == "pass"
    assert impostor(tmp_path, original, other)["verdict"] == "mismatch"


def test_what_fast_math_allows_is_not_a_mismatch(tmp_path):
    as_written = (
        "%s = fadd fast float %x, %y; %t = fadd fast float %s, %z; %r = fdiv fast float %t, 3.0"
    )
    reordered = (
        "%a = fdiv float %x, 3.0; %s = fadd float %z, %y; %b = fdiv float %s, 3.0; "
        "%r = fadd float %b, %a"
    )
    modules = [kernel(body, kind="float") for body in (as_written, reordered)]
    assert impostor(tmp_path, *modules)["verdict"] == "pass"


def test_a_short_sum_may_join_a_larger_term_one_term_at_a_time(tmp_path):
    """Each of them is then rounded at the larger one's size."""
    # Each is just over half of the larger term's last place.
    start = (
        "%small = call float @air.copysign.f32(float 0x3E70400000000000, float %x); "
        "%large = call float @air.copysign.f32(float 1.0, float %x)"
    )
    as_written = (
        "%a = fadd fast float %small, %small; %b = fadd fast float %a, %small; "
        "%c = fadd fast float %b, %small; %r = fadd fast float %c, %large"
    )
    reordered = (
        "%a = fadd float %large, %small; %b = fadd float %a, %small; "
        "%c = fadd float %b, %small; %r = fadd float %c, %small"
    )
    modules = [kernel(f"{start}; {body}", kind="float") for body in (as_written, reordered)]
    assert impostor(tmp_path, *modules)["verdict"] == "pass"


HALF = "%r = fpext half %h to float"
NATIVE = {"fma": FMA, "half denormals": f"%h = load half, p1 %x.at; {HALF}".replace("%x.at", "%at")}


@pytest.mark.parametrize("body", NATIVE.values(), ids=NATIVE)
def test_native_math_is_allowed_only_when_asked_for(airlift, tmp_path, body):
    text = kernel(body, kind="float")
    assert impostor(tmp_path, text, text, "--native-math")["verdict"] == "mismatch"
    airlift("qualify", tmp_path / "original.ll", "--native-math", "--require-pass")


VERTEX = finish("""
define <{<4 x float>, float}> @v(<4 x float> %a, i32 %id) {
  %position = fmul <4 x float> %a, <float 2.0, float 2.0, float 0.5, float 1.0>
  %number = add i32 %id, 7
  %shade = call float @air.convert.f.f32.u.i32(i32 %number)
  %half = insertvalue <{<4 x float>, float}> undef, <4 x float> %position, 0
  %all = insertvalue <{<4 x float>, float}> %half, float %shade, 1
  ret <{<4 x float>, float}> %all
}
!air.vertex = !{!1}
!1 = !{ptr @v, !{!{!"air.position", !"air.arg_type_name", !"float4"},
    !{!"air.vertex_output", !"user(shade)", !"air.arg_type_name", !"float",
      !"air.arg_name", !"shade"}},
  !{!{i32 0, !"air.vertex_input", !"air.location_index", i32 3, i32 1,
      !"air.arg_type_name", !"float4"},
    !{i32 1, !"air.vertex_id", !"air.arg_type_name", !"uint"}}}
""")
FRAGMENT = finish("""
define <4 x float> @f(<2 x float> %uv, p1 %t, p2 %s) {
  %texel = call <4 x float> @air.sample_texture_2d.v4f32(p1 %t, p2 %s, <2 x float> %uv, \
i1 true, <2 x i32> <i32 1, i32 0>, i1 false, float 0.0, i32 0)
  %alpha = extractelement <4 x float> %texel, i32 3
  %faint = fcmp olt float %alpha, 0.25
  br i1 %faint, label %drop, label %keep
drop:
  call void @air.discard_fragment()
  br label %keep
keep:
  ret <4 x float> %texel
}
!air.fragment = !{!1}
!1 = !{ptr @f, !{!{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}},
  !{!{i32 0, !"air.fragment_input", !"user(uv)", !"air.center", !"air.perspective",
      !"air.arg_type_name", !"float2"},
    !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample",
      !"air.arg_type_name", !"texture2d<float, sample>"},
    !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1}}}
""")

# A module, a change that makes it wrong, and the output that the verdict must name.
MODULES = {
    "buffer": (kernel("%r = add i32 %x, 5"), "%x, 5", "%x, 6", "buffer `out` at byte 0"),
    "position": (VERTEX, "float 0.5", "float 0.25", "position[2] of vertex 0"),
    "varying": (VERTEX, "%id, 7", "%id, 8", "shade[0] of vertex 0"),
    "texel offset": (FRAGMENT, "<i32 1, i32 0>", "<i32 0, i32 1>", "of fragment"),
    "level of detail": (FRAGMENT, "i1 false", "i1 true", "of fragment"),
    "interpolation": (FRAGMENT, "air.perspective", "air.no_perspective", "of fragment"),
    "discard": (FRAGMENT, "0.25", "0.375", "discarded[0] of fragment"),
}


@pytest.mark.parametrize(("text", "right", "wrong", "output"), MODULES.values(), ids=MODULES)
def test_a_mismatch_is_named_and_replays(airlift, tmp_path, text, right, wrong, output):
    result = impostor(tmp_path, text, text.replace(right, wrong))
    assert result["verdict"] == "mismatch"
    assert output in result["reason"]

    complaint, command = re.fullmatch(
        r"case \d+ of seed 0: (.*); .*: airlift (.*) DIR", result["reason"]
    ).groups()
    assert complaint in airlift(*command.split(), tmp_path / "wrong", expect=6).stderr

    airlift("compile", tmp_path / "original.ll", "-o", tmp_path / "right.bin")
    case = tmp_path / "replay" / "case.json"
    airlift("run", tmp_path / "right.json", "--replay", case, "-o", tmp_path / "right")


def test_a_replay_leaves_the_memory_that_results(airlift, tmp_path):
    impostor(tmp_path, kernel("%r = add i32 %id, 5"), kernel("%r = add i32 %id, 6"))
    replay = tmp_path / "replay"
    command = ["run", replay / "function.json", "--replay", replay / "case.json", "-o", tmp_path]
    airlift(*command, expect=6)
    assert (tmp_path / "buffer1.bin").read_bytes()[:4] == bytes([6, 0, 0, 0])

    (replay / "buffer1.bin").write_bytes(b"short")
    assert "not a saved case" in airlift(*command, expect=3).stderr


def qualification(airlift, path, text, *options, expect=0):
    path.write_text(text)
    report = airlift("qualify", path, "--report", "-", *options, expect=expect).stdout
    return json.loads(report)["functions"][0]["qualification"]


INCONCLUSIVE = {
    "no output": ("", "no case produced output"),
    "out of bounds": ("%p = getelementptr i32, p1 %out, i32 -1; store i32 1, p1 %p", "bounds"),
    "undefined output": ("%r = load i32, p3 %own", "leaves its output undefined"),
    "no end": (
        "%odd = or i32 %x, 1; br label %a; a:; %i = phi i32 [0, %entry], [%r, %a]; "
        "%r = add i32 %i, 2; %c = icmp ne i32 %r, %odd; br i1 %c, label %a, label %b; b:",
        "does not end",
    ),
}


@pytest.mark.parametrize(("body", "reason"), INCONCLUSIVE.values(), ids=INCONCLUSIVE)
def test_inconclusive_is_never_a_pass(airlift, tmp_path, body, reason):
    options = ["--require-pass", "--cases", 1]
    result = qualification(airlift, tmp_path / "k.ll", kernel(body), *options, expect=6)
    assert result["verdict"] == "inconclusive"
    assert reason in result["reason"]


def test_sizes_and_strides_are_found(airlift, tmp_path):
    result = qualification(airlift, tmp_path / "k.ll", kernel(ROWS))
    assert result["discarded"] > 0
    assert (result["verdict"], result["coverage"]) == ("pass", 1)
    assert result["largest_threadgroup"]
    assert result["partial_threadgroup"]


def test_the_seed_and_the_number_of_cases_decide_the_result(airlift, tmp_path):
    def run(*options):
        return qualification(airlift, tmp_path / "k.ll", kernel(ROWS), *options)

    assert run("--seed", 5) == run("--seed", 5) != run("--seed", 6)
    assert 2 <= run("--cases", 2)["cases"] < run()["cases"]
    assert run("--cases", 500)["cases"] >= 500
