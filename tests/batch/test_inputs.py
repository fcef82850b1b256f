"""Containers, folders, and files that are not what they should be."""

import hashlib
import json
import os
import resource
import struct
from pathlib import Path

import pytest
from airfiles import Function, bitcode, fat, function, kernels, library, tag, wrapped
from batch_support import files_of, tree, write

TEXT = kernels("k")

FORMS = {
    "bitcode": lambda: bitcode(TEXT),
    "wrapped": lambda: wrapped(TEXT),
    "library": lambda: library([function("k")]),
    "old library": lambda: library([function("j"), function("k")], old=True),
    "unknown tag": lambda: library([Function("k", wrapped(TEXT), more_tags=tag("NEW!", b"ENDT"))]),
    "fat": lambda: fat(b"\xcf\xfa\xed\xfe native code", library([function("k")])),
    "crlf": lambda: TEXT.replace("\n", "\r\n"),
    "byte-order mark": lambda: TEXT.encode("utf-8-sig"),
    "utf-16": lambda: TEXT.encode("utf-16"),
    "comment first": lambda: "\n\n  ; kernel void k([[buffer(0)]])\n" + TEXT,
}


@pytest.mark.parametrize("form", FORMS)
def test_content_decides_the_format(rows, form):
    write("plain.ll", TEXT)
    write("dépôt 1/the file.txt", FORMS[form]())
    plain, other = rows("plain.ll", "dépôt 1/the file.txt", "--function", "k")
    assert other["binary_sha256"] == plain["binary_sha256"]
    assert other["artifacts"]["bin"] == "out/the file.txt/k.bin"


def test_a_module_of_many_functions_gives_what_each_gives_alone(airlift, rows):
    """Such a module is sliced, as text, so the names here look like its syntax."""
    names = ["@k0", "; !1", 'a"b', "}", "%word", *(f"k{index}" for index in range(6))]
    shared = """
@0 = internal addrspace(2) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
%"a;b" = type { i32, i32 }
define internal %"a;b" @"help er"(i32 %i) noinline {
  %low = and i32 %i, 3
  %at = getelementptr i32, ptr addrspace(2) @0, i32 %low
  %prime = load i32, ptr addrspace(2) %at, !range !9
  %pair = insertvalue %"a;b" zeroinitializer, i32 %prime, 1
  ret %"a;b" %pair
}
!9 = !{i32 0, i32 8}
"""
    extra = """%pair = call %"a;b" @"help er"(i32 %id)
      %prime = extractvalue %"a;b" %pair, 1
      %far = getelementptr i32, ptr addrspace(1) %word, i64 4096
      store i32 %prime, ptr addrspace(1) %far"""
    write("all.air", wrapped(kernels(*names, gain=True, extra=extra, before=shared)))
    write("one.air", wrapped(kernels("k", gain=True, extra=extra, before=shared)))

    *sliced, alone = rows("all.air", "one.air", "--constant", "gain=3")
    assert [row["name"] for row in sliced] == names
    assert {row["binary_sha256"] for row in sliced} == {alone["binary_sha256"]}


LOOKALIKES = [
    (b"", "empty"),
    (b"// Copyright\n#include <metal_stdlib>\n", "xcrun metal"),
    ("#include <metal_stdlib>\n".encode("utf-16"), "xcrun metal"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
    (b"\xcf\xfa\xed\xfe" + bytes(60), "Mach-O"),
    (fat(b"\xcf\xfa\xed\xfe" + bytes(60)), "Mach-O"),
    (b"\x03\x02\x23\x07" + bytes(16), "SPIR-V"),
    (b"!<arch>\n", "llvm-ar"),
    (bytes(range(256)), "not a Metal library"),
]


def test_other_files_are_told_what_they_are(rows):
    for index, (contents, _) in enumerate(LOOKALIKES):
        write(f"in/{index}.metallib", contents)
    for row, (_, advice) in zip(rows("in", expect=3), LOOKALIKES, strict=True):
        assert row["refusal"]["code"] == "not-air"
        assert advice in row["refusal"]["message"]
    assert not Path("out").exists()


def test_every_truncation_of_a_library_is_malformed(rows):
    whole = library([function("k")])
    lengths = [*range(4, 200), len(whole) - 1]
    for length in lengths:
        write(f"in/{length}.metallib", whole[:length])
    assert [row["refusal"]["code"] for row in rows("in", expect=3)] == ["corrupt"] * len(lengths)


@pytest.mark.parametrize("count", [0, 1, 3, 0xFFFFFFFF])
def test_a_wrong_count_of_functions_is_malformed(rows, count):
    data = bytearray(library([function("j"), function("k")]))
    struct.pack_into("<I", data, 88, count)
    assert rows(write("a.metallib", data), expect=3)[0]["refusal"]["code"] == "corrupt"


def test_a_damaged_module_fails_its_hash_and_spares_the_others(rows):
    data = bytearray(library([function("j"), function("k")]))
    data[-40] ^= 1
    good, bad = rows(write("a.metallib", data), expect=3)
    assert (good["status"], bad["status"]) == ("compiled", "failed")
    assert "SHA-256" in bad["refusal"]["message"]
    assert good["input_sha256"] == hashlib.sha256(data).hexdigest()
    assert list(tree("out/a.metallib")) == files_of("j")


def test_a_library_without_functions_has_no_rows(rows):
    assert rows(write("a.metallib", library([]))) == []


def test_a_name_twice_is_malformed(rows):
    (row,) = rows(write("a.metallib", library([function("k"), function("k", add=2)])), expect=3)
    assert "two functions named k" in row["refusal"]["message"]


@pytest.mark.release
def test_an_input_past_a_limit_is_refused_in_little_time_and_memory(rows):
    os.truncate(write("in/huge.metallib", b"MTLB"), 1 << 40)

    size = 4 << 20
    header = bytearray(library([]))
    struct.pack_into("<Q", header, 32, size)
    struct.pack_into("<I", header, 88, 1000001)
    os.truncate(write("in/many.metallib", header), 92 + size)

    # A small library whose functions all claim one large module.
    shared = bytearray(library([Function(f"k{index}", bytes(16)) for index in range(300)]))
    struct.pack_into("<Q", shared, 80, 2 * size)
    claim = [tag("MDSZ", struct.pack("<Q", claimed)) for claimed in (16, size)]
    os.truncate(write("in/overlapping.metallib", shared.replace(*claim)), 3 * size)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))

    found = rows("in", preexec_fn=cap, expect=3)
    assert [row["refusal"]["code"] for row in found] == ["too-large"] * 3


def test_a_pipe_is_an_input(rows):
    assert (
        rows("/dev/stdin", input=kernels("k", steps=3))[0]["artifacts"]["bin"] == "out/stdin/k.bin"
    )


def test_folders_are_searched_in_order_without_the_output(airlift):
    for name in ["b.ll", "a/z.air", "a/y.bc", "C.metallib", "notes.txt", "._b.ll", "out/x.ll"]:
        write(f"in/{name}", TEXT)
    os.symlink("..", "in/a/loop")
    os.mkfifo("in/pipe.ll")
    report = json.loads(airlift("in/", "-o", "in/out", "--report", "-").stdout)
    assert [(row["input"], row["artifacts"]["bin"]) for row in report["functions"]] == [
        (f"in/{name}", f"in/out/{name}/k.bin")
        for name in ["C.metallib", "a/y.bc", "a/z.air", "b.ll"]
    ]


def test_one_file_named_twice_is_one_input(rows):
    write("in/a.ll", TEXT)
    assert len(rows("in", "in/a.ll", "./in/a.ll")) == 1


def test_an_unreadable_input_has_a_row_and_stops_nothing(rows):
    missing, good = rows("missing.air", write("a.ll", TEXT), expect=1)
    assert missing == {
        "input": "missing.air",
        "relative_input": "missing.air",
        "status": "failed",
        "exit_code": 1,
        "refusal": {"code": "io", "message": "cannot read missing.air: No such file or directory"},
    }
    assert good["status"] == "compiled"


UNKNOWN_HASH = pytest.mark.xfail(
    strict=True, reason="Xcode 26's Core Image kernels store a hash that is not of their module"
)


@pytest.mark.release
@pytest.mark.parametrize("core_image", [False, pytest.param(True, marks=UNKNOWN_HASH)])
def test_every_stored_hash_of_the_corpus_holds(airlift, corpus, core_image):
    folder = corpus("air/AemiSDR" if core_image else "air")
    listing = json.loads(airlift("list", "--json", folder, expect=(0, 3, 4)).stdout)
    rows = [row for row in listing["functions"] if (row.get("stage") == "extern") == core_image]
    assert rows
    assert all("arguments" in row or row["refusal"]["code"] == "not-an-entry" for row in rows)
