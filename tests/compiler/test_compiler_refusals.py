"""What the compiler refuses: by a stable code, with its exit code, and leaving no files."""

import json

import pytest
from kernel_source import module

BARRIER = "declare void @air.wg.barrier(i32, i32)"
PLAIN = "%r = add i32 %x, 1"

# code, exit code, a word of the message, body, what stands before the kernel
REFUSALS = [
    ("intrinsic", 4, "air.teleport", "%r = call i32 @air.teleport(i32 %x)",
     "declare i32 @air.teleport(i32)"),
    ("signature", 4, "air.simd_sum.f32", "%r = call i32 @air.simd_sum.f32(i32 %x)",
     "declare i32 @air.simd_sum.f32(i32)"),
    ("signature", 4, "air.wg.barrier", f"call void @air.wg.barrier(i32 2)\n{PLAIN}",
     "declare void @air.wg.barrier(i32)"),
    ("operand", 4, "flags", f"call void @air.wg.barrier(i32 64, i32 1)\n{PLAIN}", BARRIER),
    ("recursion", 4, "again", "%r = call i32 @again(i32 %x)",
     "define i32 @again(i32 %n) {\n%m = call i32 @again(i32 %n)\nret i32 %m\n}"),
    ("double", 4, "double", "%d = uitofp i32 %x to double\n%r = fptoui double %d to i32", ""),
    ("type", 4, "i128", "%w = load i128, p1 %in\n%r = trunc i128 %w to i32", ""),
    ("type", 4, "<2 x i24>",
     f"%v = load <3 x i16>, p1 %in\n%w = bitcast <3 x i16> %v to <2 x i24>\n{PLAIN}", ""),
    ("instruction", 4, "atomicrmw", "%r = atomicrmw add p1 %in, i32 1 monotonic", ""),
    ("instruction", 4, "constant memory", f"store i32 1, p2 %loose\n{PLAIN}", ""),
    ("address-space", 4, "cast", "%p = addrspacecast p3 %shared to p1\n%r = load i32, p1 %p", ""),
    ("function-pointer", 4, "pointer", "%f = load ptr, p1 %in\n%r = call i32 %f(i32 %x)", ""),
    ("ray-tracing", 4, "air.intersect.triangle_data",
     "%r = call i32 @air.intersect.triangle_data()",
     "declare i32 @air.intersect.triangle_data()"),
    ("threadgroup-memory", 5, "40000 bytes of threadgroup memory, and a740 has 32768",
     "%r = load i32, p3 @big", "@big = addrspace(3) global [10000 x i32] undef"),
    ("resources", 5, "private memory",
     "%a = alloca [100000 x i32]\n%p = getelementptr i32, ptr %a, i32 %x\n"
     "%r = load i32, ptr %p", ""),
    ("too-large", 3, "inlined", "%r = call i32 @f30(i32 %x)",
     BARRIER + "\ndefine i32 @f0(i32 %n) {\ncall void @air.wg.barrier(i32 0, i32 1)\n"
     "ret i32 %n\n}\n" + "".join(
         f"define i32 @f{i + 1}(i32 %n) {{\n%a = call i32 @f{i}(i32 %n)\n"
         f"%b = call i32 @f{i}(i32 %a)\nret i32 %b\n}}\n" for i in range(30))),
]  # fmt: skip


def refusal(airlift, folder, text, exit_code, *options):
    (folder / "k.ll").write_text(text)
    result = airlift(
        folder / "k.ll", "-o", folder / "out", "--report", "-", *options, expect=exit_code
    )
    assert not [path for path in folder.glob("out/**/k.*") if path.is_file()]
    return json.loads(result.stdout)["functions"][0]["refusal"]


@pytest.mark.parametrize(
    ("code", "exit_code", "word", "body", "top"), REFUSALS, ids=[row[2] for row in REFUSALS]
)
def test_refusal(airlift, tmp_path, code, exit_code, word, body, top):
    found = refusal(airlift, tmp_path, module(body, top), exit_code)
    assert found["code"] == code
    assert word in found["message"]


def test_a_threadgroup_larger_than_the_kernel_declares(airlift, tmp_path):
    text = module(PLAIN, attributes=', !{!"air.max_work_group_size", i32 64}')
    found = refusal(airlift, tmp_path, text, 5, "--threadgroup", "128,1,1")
    assert found["code"] == "threadgroup-size"


def test_the_message_names_the_source_line(airlift, tmp_path):
    text = module("%r = call i32 @air.teleport(), !dbg !24", "declare i32 @air.teleport()")
    text = text.replace("%lane) {", "%lane) !dbg !23 {")
    text += """!llvm.dbg.cu = !{!20}
        !llvm.module.flags = !{!22}
        !20 = distinct !DICompileUnit(language: DW_LANG_Metal, file: !21,
            emissionKind: LineTablesOnly)
        !21 = !DIFile(filename: "beam.metal", directory: "")
        !22 = !{i32 2, !"Debug Info Version", i32 3}
        !23 = distinct !DISubprogram(name: "k", file: !21, spFlags: DISPFlagDefinition, unit: !20)
        !24 = !DILocation(line: 42, scope: !23)"""
    assert refusal(airlift, tmp_path, text, 4)["message"].endswith("at beam.metal:42")
