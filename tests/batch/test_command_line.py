"""Options, selection, exit codes and `list`."""

import json
import os
import re
import struct
from pathlib import Path

import pytest
from airfiles import function, kernels, library, refused, refused_function
from batch_support import files_of, read_json, tree, write

COMMANDS = ["compile", "list", "run", "qualify", "report", "chips", "cache"]


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    write(
        "a.metallib", library([function("blur"), function("blend"), function("scale", gain=True)])
    )


def test_help_and_version(airlift):
    overview = airlift("--help").stdout
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        assert f"airlift {command}" in airlift(command, "--help").stdout
    assert re.match(r"airlift \d.*LLVM 22\..*Mesa \d", airlift("--version").stdout)
    assert "Usage" in airlift(expect=2).stderr


USAGE_ERRORS = [
    ("--nonsense", "unknown option --nonsense"),
    ("--cases 3", "unknown option --cases"),
    ("--chip", "--chip needs a value"),
    ("--chip a640", "airlift chips"),
    ("--function blur --function x*", "no function matches x*"),
    ("--stage pixel", "--stage takes"),
    ("--stage vertex", "no function has that --stage"),
    ("--constant gain", "NAME=VALUE"),
    ("--constant gian=1", "declares the constant gian"),
    ("--constant gain=1 --function blur", "declares the constant gain"),
    ("--constant gain=1.5", "does not fit the type uint"),
    ("--constant 3=0x100000000", "does not fit the type uint"),
    ("--threadgroup 8,0,1", "X,Y,Z"),
    ("--threadgroup 1,1,1,1", "X,Y,Z"),
    ("--emit bin,exe", "bin,asm,nir,json"),
    ("--emit=", "bin,asm,nir,json"),
    ("-j 0", "a positive number"),
    ("-j 2x", "a positive number"),
    ("--shard 0/2", "K/N"),
    ("--shard 3/2", "K/N"),
    ("--cache-size 1X", "a size"),
    ("--frozen", "needs --baseline"),
    ("-o k.bin", "takes one function, but 3"),
    ("-o .", "take the place of an input"),
    ("--report a.metallib", "is an input"),
    ("--html ./a.metallib", "is an input"),
    ("--report out/a.metallib/blur.json", "written twice"),
    ("other/a.metallib", "a.metallib and other/a.metallib would share"),
    ("--variants other/list.json", "[0] is not an object"),
    ("--variants other/null.json", "gain in variant a is not"),
    ("--variants other/broken.json", "other/broken.json:1:"),
    ("@other/self.txt", "nested"),
    ("@other/quote.txt", "never closed"),
]


@pytest.mark.parametrize("arguments, message", USAGE_ERRORS)
def test_a_usage_error_writes_nothing(airlift, arguments, message):
    write("other/a.metallib", library([function("k")]))
    write("other/list.json", "[1]")
    write("other/null.json", {"a": {"gain": None}})
    write("other/broken.json", "{")
    write("other/self.txt", "@other/self.txt")
    write("other/quote.txt", "'a b")
    before = tree(".")
    options = ["-o", "out", "--report", "r.json", "--depfile", "d", "--cache", "cache"]
    assert message in airlift("a.metallib", *options, *arguments.split(), expect=2).stderr
    assert tree(".") == before
    assert sorted(os.listdir()) == ["a.metallib", "other"]


def test_no_input_and_no_output_are_usage_errors(airlift):
    os.mkdir("empty")
    assert "no input" in airlift("empty", "-o", "out", expect=2).stderr
    assert "-o OUT is missing" in airlift("a.metallib", expect=2).stderr


def test_success_is_silent(airlift):
    result = airlift("compile", "a.metallib", "-o", "out")
    assert result.stdout + result.stderr == ""
    assert list(tree("out/a.metallib")) == files_of("blur", "blend", "scale")


def test_a_refusal_is_one_diagnostic_and_a_batch_has_a_summary(airlift):
    write("b.metallib", library([refused_function("odd"), function("even")]))
    diagnostic, summary = airlift("b.metallib", "-o", "out", expect=4).stderr.splitlines()
    assert re.fullmatch(
        r"b\.metallib: odd: error: AIR refused: .*air\.no_such_thing.* \[intrinsic\]", diagnostic
    )
    assert summary == "airlift: 1 compiled, 1 refused"


def test_the_worst_exit_code_wins(airlift):
    write("refused.ll", refused("k"))
    write("malformed.ll", "define")
    inputs = ["a.metallib"]
    for name, code in [("refused.ll", 4), ("malformed.ll", 3), ("missing.ll", 1)]:
        inputs.append(name)
        airlift(*inputs, "-o", "out", "--function", "k", expect=code)
    airlift(*reversed(inputs), "-o", "out", "--function", "k", expect=1)


def test_a_pattern_may_match_in_what_could_not_be_read(airlift):
    airlift("missing.air", "a.metallib", "--function", "k", "-o", "out", expect=1)
    airlift("missing.air", "--constant", "k=1", "-o", "k.bin", expect=1)


def test_selection(rows):
    selected = rows(
        "a.metallib", "--function", "bl[u]*", "--function", "scale", "--stage", "kernel"
    )
    assert [row["name"] for row in selected] == ["blur", "scale"]


def test_a_response_file_as_editors_save_it(rows):
    write("my shaders/é.ll", kernels("a b", "c", "d"))
    write("more.txt", "--function c")
    text = "\"my shaders/é.ll\"\r\n--function a\\ b\r\n\r\n  '@more.txt'\r\n"
    write("arguments.txt", text.encode("utf-8-sig"))
    assert [row["name"] for row in rows("@arguments.txt")] == ["a b", "c"]


def scaled(airlift, description):
    write("in.bin", struct.pack("<I", 10))
    arguments = ["--groups", "1,1,1", "--threadgroup", "1,1,1", "--buffer", "0=in.bin"]
    airlift("run", description, *arguments, "-o", "result")
    return struct.unpack("<I", Path("result/buffer0.bin").read_bytes())[0]


def test_variants_override_constants(airlift, rows):
    variants = {"two": {"gain": 2}, "hex": {"3": "0x10"}, "../lanes": {"gain": [5]}, "plain": {}}
    write("v.json", json.dumps(variants, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    found = rows(
        "a.metallib", "--function", "scale", "--variants", "v.json", "--constant", "gain=7"
    )
    assert [row["variant"] for row in found] == list(variants)
    assert found[0]["artifacts"]["bin"] == "out/a.metallib/scale.two.bin"
    assert [scaled(airlift, row["artifacts"]["json"]) for row in found] == [21, 161, 51, 71]


def test_shards_are_stable_shares(rows):
    names = [f"k{index}" for index in range(12)]

    def shares(names):
        write("many.ll", kernels(*names))
        return [
            {row["name"] for row in rows("many.ll", "--shard", f"{k}/3", "--emit", "bin")}
            for k in (1, 2, 3)
        ]

    before = shares(names)
    assert all(before) and sorted(name for share in before for name in share) == sorted(names)
    assert shares(names[1:]) == [share - {"k0"} for share in before]


def test_list_shows_the_interface(airlift):
    lines = airlift("list", "a.metallib", "--function", "scale").stdout.splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "a.metallib",
        "kernel scale",
        "in buffer(0) device uint data",
        "in thread_position_in_grid uint id",
        "function_constant(3) uint gain",
    ]
    row = json.loads(airlift("list", "--json", "a.metallib").stdout)["functions"][2]
    assert row["function_constants"] == [{"name": "gain", "index": 3, "type": "uint"}]
    assert (row["stage"], row["arguments"][0]["access"]) == ("kernel", "read_write")


def test_list_prints_the_paths_that_compile_writes(airlift):
    paths = airlift("list", "a.metallib", "-o", "out", "--emit", "bin,json").stdout.split()
    assert not Path("out").exists()
    airlift("a.metallib", "-o", "out", "--emit", "bin,json")
    assert sorted(paths) == [f"out/{name}" for name in tree("out")]


def test_chips_by_name_and_by_id(airlift):
    assert re.search(r"^a740 +0x43050a01 ", airlift("chips").stdout, re.MULTILINE)
    chip = json.loads(airlift("chips", "--json").stdout)[-1]
    airlift(
        "a.metallib", "--function", "blur", "--chip", chip["id"], "-o", "k.bin", "--report", "r"
    )
    assert read_json("r")["chip"] == {"name": chip["name"], "id": chip["id"]}


def test_qualify_writes_files_only_when_asked(airlift):
    result = airlift("qualify", "a.metallib", "--require-pass", "--cases", "2", "--report", "-")
    assert result.stderr == "airlift: 3 compiled, 3 passed\n"
    assert all("artifacts" not in row for row in json.loads(result.stdout)["functions"])
    assert os.listdir() == ["a.metallib"]


def test_thin_coverage_fails_on_request(airlift):
    rare = """%same = icmp eq i32 %id, 987654321
      br i1 %same, label %rare, label %rest
    rare:
      store volatile i32 7, ptr addrspace(1) %data
      br label %rest
    rest:"""
    write("thin.ll", kernels("k", extra=rare))
    airlift("qualify", "thin.ll", "-o", "out")
    result = airlift("qualify", "thin.ll", "-o", "out", "--min-coverage", "1", expect=6)
    assert "[unproven]" in result.stderr
    assert tree("out") == {}
