"""Which files are written and removed, and under which names."""

import fcntl
import hashlib
import os
import re
import resource
import stat
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from airfiles import function, kernels, library, refused, refused_function
from batch_support import age, files_of, read_json, tree, write

HOSTILE = [
    "../../escape",
    "/etc/absolute",
    "..",
    ".airlift-files",
    "-rf",
    "a b\t$(x)#:%",
    "line\nbreak\x1b[2J\x9b",
    "</script><img src=x>&\"'\uffff",
    "é",
    "+C3+A9",
    "x" * 10000,
    "x" * 10001,
    "Blur",
    "blur",
    "k.json",
    "k",
]


def test_hostile_names_stay_in_the_folder_and_apart(airlift):
    write("a.ll", kernels(*HOSTILE))
    airlift("a.ll", "-o", "out", "--report", "r.json", "--junit", "r.xml", "--depfile", "d")
    assert sorted(os.listdir()) == ["a.ll", "d", "out", "r.json", "r.xml"]

    names = list(tree("out/a.ll"))
    assert len({name.lower() for name in names}) == 4 * len(HOSTILE)
    assert all(re.fullmatch(r"[\w+][\w+-]{0,179}\.\w+", name, re.ASCII) for name in names)
    assert {"k.bin", "k+2Ejson.bin", "+C3+A9.bin", "+2BC3+2BA9.bin"} <= set(names)

    rows = read_json("r.json")["functions"]
    for row, name in zip(rows, HOSTILE, strict=True):
        assert row["name"] == name
        assert read_json(row["artifacts"]["json"])
    assert len(ElementTree.parse("r.xml").findall(".//testcase")) == len(HOSTILE)


def test_hostile_names_do_not_reach_the_terminal(airlift):
    write("a\x1b.ll", refused(*HOSTILE))
    errors = airlift("a\x1b.ll", "-o", "out", expect=4).stderr
    assert len(errors.splitlines()) == len(HOSTILE) + 1
    assert (errors + airlift("list", "a\x1b.ll").stdout).replace("\n", "").isprintable()


def test_a_name_that_is_not_utf8_breaks_no_report(airlift):
    path = write("\udce9.metallib", library([function("\udcff\udcc0\udc80")]))
    result = airlift(path, "-o", "out", "--report", "r.json", "--junit", "r.xml", expect=4)
    (row,) = read_json("r.json")["functions"]
    assert (row["input"], row["name"]) == (r"\xe9.metallib", r"\xff\xc0\x80")
    assert ElementTree.parse("r.xml").find(".//testcase").get("name") == row["name"]
    assert result.stderr.startswith(f"{row['input']}: {row['name']}: error")


def test_a_name_does_not_depend_on_the_selection(rows):
    write("a.ll", kernels("Blur", "blur"))
    assert rows("a.ll", "--function", "blur")[0]["artifacts"] == rows("a.ll")[1]["artifacts"]


def test_the_report_describes_the_files(rows):
    (row,) = rows(write("a.ll", kernels("k")))
    code = Path(row["artifacts"]["bin"]).read_bytes()
    assert (row["binary_bytes"], row["binary_sha256"]) == (
        len(code),
        hashlib.sha256(code).hexdigest(),
    )
    assert (row["asm_roundtrip"], row["cache"], row["exit_code"]) == (True, "off", 0)
    assert "asm_roundtrip" not in rows("a.ll", "--emit", "bin")[0]


def test_one_function_goes_beside_its_bin(airlift):
    airlift(write("a.ll", kernels("k")), "-o", "new/folder/name.bin")
    assert sorted(os.listdir("new/folder")) == files_of("name")
    airlift("a.ll", "-o", "new/folder/name.bin", "--emit", "bin")
    assert os.listdir("new/folder") == ["name.bin"]


@pytest.mark.parametrize("output", ["out", "out/k.bin"])
@pytest.mark.parametrize(
    "contents, code",
    [(refused("k"), 4), ("define", 3), ("", 3)],
    ids=["refused", "malformed", "empty"],
)
def test_a_failure_removes_the_files_of_an_earlier_run(airlift, output, contents, code):
    airlift(write("a.ll", kernels("k")), "-o", output)
    airlift(write("a.ll", contents), "-o", output, "--function", "k", "--emit", "bin", expect=code)
    assert os.listdir("out") == []


def test_an_unreadable_input_does_not_take_the_bin_of_another(airlift):
    airlift("missing.air", write("a.ll", kernels("k")), "-o", "out/k.bin", expect=1)
    assert list(tree("out")) == files_of("k")


def test_only_our_own_stale_files_are_removed(airlift):
    airlift(write("a.ll", kernels("kept", "gone", "taken")), "-o", "out")
    theirs = {
        "notes.txt": b"mine",
        "other.bin": b"mine",
        "taken.json": b"{}",
        "golden.json": Path("out/a.ll/gone.json").read_bytes(),
    }
    for name, contents in theirs.items():
        write(f"out/a.ll/{name}", contents)

    airlift(write("a.ll", kernels("kept")), "-o", "out", "--function", "kept")
    assert Path("out/a.ll/gone.bin").exists()
    airlift("a.ll", "-o", "out", "--emit", "bin,json")
    assert set(tree("out/a.ll")) == {"kept.bin", "kept.json", *theirs}


def test_a_users_file_beside_the_bin_is_left(airlift):
    write("k.json", {"mine": True})
    airlift(write("a.ll", kernels("k")), "-o", "k.bin", "--emit", "bin")
    airlift(write("a.ll", refused("k")), "-o", "k.bin", "--emit", "bin", expect=4)
    assert read_json("k.json") == {"mine": True}


def test_an_input_in_the_way_is_not_overwritten(airlift):
    write("k.json", {"fast": {}})
    write("k.nir", kernels("k"))
    assert "is an input" in airlift("k.nir", "-o", "k.bin", expect=2).stderr
    airlift("k.nir", "-o", "k.bin", "--emit", "bin")
    assert Path("k.nir").read_text() == kernels("k")


def test_variants_that_are_gone_are_removed(airlift):
    airlift(write("a.ll", kernels("k")), "-o", "out")
    airlift("a.ll", "-o", "out", "--variants", write("v.json", {"x": {}, "y": {}}))
    airlift("a.ll", "-o", "out", "--variants", write("v.json", {"x": {}}))
    assert list(tree("out/a.ll")) == files_of("k", "k.x")
    airlift(write("a.ll", kernels("j")), "-o", "out")
    assert list(tree("out/a.ll")) == files_of("j")


def test_a_link_in_the_folder_is_replaced_not_followed(airlift):
    write("precious", "data")
    os.makedirs("out/a.ll")
    os.symlink("../../precious", "out/a.ll/k.bin")
    airlift(write("a.ll", kernels("k")), "-o", "out")
    assert Path("precious").read_text() == "data"


def test_a_report_is_written_through_a_pipe(airlift):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    airlift(write("a.ll", kernels("k")), "-o", "out", "--report", "pipe")
    assert b'"compiled"' in os.read(reader, 65536)
    assert stat.S_ISFIFO(os.lstat("pipe").st_mode)
    os.close(reader)


def test_a_full_disk_leaves_nothing_of_the_function(airlift):
    airlift(write("a.ll", kernels("k")), "-o", "out")
    write("a.ll", kernels("k", steps=60))
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))
    assert "cannot write" in airlift("a.ll", "-o", "out", preexec_fn=limit, expect=1).stderr
    assert os.listdir("out") == []


def test_an_output_folder_that_cannot_be_made(airlift):
    write("file", "")
    assert "[io]" in airlift(write("a.ll", kernels("k")), "-o", "file/out", expect=1).stderr


def test_a_lock_on_the_users_folder_is_no_obstacle(airlift):
    folder = os.open(".", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    airlift(write("a.ll", kernels("k")), "-o", "k.bin", timeout=60)
    os.close(folder)


def test_a_file_that_was_changed_is_written_again(airlift):
    airlift(write("a.ll", kernels("k")), "-o", "out")
    sound = tree("out")
    write("out/a.ll/k.bin", bytes(len(sound["a.ll/k.bin"])))
    airlift("a.ll", "-o", "out")
    assert tree("out") == sound


def test_a_cache_hit_refreshes_timestamps(airlift):
    airlift(write("a.ll", kernels("k")), "-o", "out", "--cache", "cache")
    age("out")
    airlift("a.ll", "-o", "out", "--cache", "cache")
    made = Path("a.ll").stat().st_mtime
    assert all(Path("out/a.ll", name).stat().st_mtime >= made for name in files_of("k"))


def test_every_run_gives_the_same_bytes(airlift):
    functions = [function(f"k{steps}", steps=steps) for steps in (1, 20, 5, 12)]
    data = library([refused_function("r"), *functions, refused_function("s")])
    results = []
    for folder, jobs, locale in [("a", 1, "C"), ("b/c", 4, "tr_TR.UTF-8")]:
        write(f"{folder}/a.metallib", data)
        arguments = ["a.metallib", "-o", "out", "-j", jobs, "--report", "r", "--depfile", "d"]
        result = airlift(*arguments, cwd=folder, env={"LC_ALL": locale}, expect=4)
        results.append((result.stderr, tree(folder)))
    assert results[0] == results[1]
