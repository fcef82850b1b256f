"""What the cache's key covers, and what becomes of damaged entries."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from airfiles import function, library, refused_function
from batch_support import age, tree, write


def entries():
    return sorted(Path("cache").rglob("*.entry"))


@pytest.fixture
def use(rows):
    """Compiles `k` through the cache, and returns "hit" or "miss"."""

    def use_cache(*arguments, path="a.metallib", add=1, neighbour="j", **options):
        write(path, library([function(neighbour), function("k", add=add, gain=True)]))
        return rows(path, "--cache", "cache", "--function", "k", *arguments, **options)[0]["cache"]

    return use_cache


@pytest.mark.parametrize(
    "option",
    [
        "--chip a750",
        "--chip 0xffff43050a01",
        "--constant gain=3",
        "--threadgroup 8,1,1",
        "--native-math",
        "--verify",
        "--emit bin,json",
    ],
)
def test_what_changes_the_files_changes_the_key(airlift, use, option):
    base = ["--constant", "gain=2"]
    assert use(*base) == "miss"
    assert [use(*base, *option.split()), use(*base, *option.split())] == ["miss", "hit"]
    airlift("a.metallib", "--function", "k", "-o", "fresh", *base, *option.split())
    assert tree("out") == tree("fresh")


def test_the_module_is_in_the_key(use):
    assert [use(), use(add=2), use()] == ["miss", "miss", "hit"]


@pytest.mark.release
def test_the_build_is_in_the_key(airlift, use):
    report = airlift("a.metallib", "-o", "out", "--report", "-", expect=1).stdout
    build = bytes.fromhex(json.loads(report)["tool"]["build_id"])
    write("other", airlift.path.read_bytes().replace(build, build[::-1])).chmod(0o755)
    assert [use(), use(executable="./other"), use()] == ["miss", "miss", "hit"]


def test_nothing_else_is_in_the_key(use):
    assert use("--constant", "gain=2") == "miss"
    assert use("--constant", "gain=2", path="moved/b.air", neighbour="other") == "hit"
    assert use("--constant", "3=2", "-j3", "-o", "k.bin", "--time-limit", "99") == "hit"
    assert use("--variants", write("v.json", {"named": {"gain": 2}})) == "hit"


def test_a_constant_that_a_function_lacks_is_not_in_its_key(rows, use):
    use("--function", "j")
    found = rows("a.metallib", "--constant", "gain=2", env={"AIRLIFT_CACHE": "cache"})
    assert [row["cache"] for row in found] == ["hit", "miss"]


def test_a_hit_is_qualified_like_a_compile(airlift, use):
    use()
    arguments = ["qualify", "a.metallib", "--function", "k", "--cache", "cache", "--report", "-"]
    cold, warm = (json.loads(airlift(*arguments).stdout)["functions"][0] for _ in range(2))
    assert warm == {**cold, "cache": "hit"}


def test_an_entry_of_any_other_length_or_content_is_a_miss(airlift):
    subprocess.run([airlift.build / "tests/batch/cache-entries"], check=True)


def test_a_bad_entry_is_rewritten_without_disturbing_a_reader(use):
    use(add=2)
    (other,) = entries()
    use()
    (entry,) = set(entries()) - {other}
    sound, files = entry.read_bytes(), tree("out")

    for bad in [b"", sound[:-1], sound + b"\0", other.read_bytes()]:
        entry.write_bytes(bad)
        with entry.open("rb") as reader:
            assert use() == "miss"
            assert reader.read() == bad
        assert (entry.read_bytes(), tree("out")) == (sound, files)


def test_equal_modules_are_done_once_and_failures_are_not_stored(airlift, rows):
    write("in/a.metallib", library([function("k"), refused_function("r")]))
    shutil.copy("in/a.metallib", "in/b.metallib")
    found = rows("in", "--cache", "cache", expect=4)
    assert [row["status"] for row in found] == ["compiled", "refused"] * 2
    assert tree("out/a.metallib") == tree("out/b.metallib")
    assert json.loads(airlift("cache", "cache", "--json").stdout) == {
        "entries": 1,
        "bytes": entries()[0].stat().st_size,
        "hits": 0,
        "misses": 2,
    }


def test_a_cache_that_cannot_be_written_only_costs_time(use):
    write("cache", "not a folder")
    assert [use(), use()] == ["miss", "miss"]
    os.remove("cache")

    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
    assert use("--emit", "bin", preexec_fn=full) == "miss"
    assert list(tree("cache")) == ["airlift-counters"]


def test_the_entry_used_longest_ago_is_evicted(use):
    for add in (1, 2, 3, 4, 1):
        use(add=add)
        age("cache")
    limit = sum(entry.stat().st_size for entry in entries()) + 100
    use("--cache-size", limit, add=5)
    assert sum(entry.stat().st_size for entry in entries()) <= limit
    assert [use(add=add) for add in (1, 5, 2)] == ["hit", "hit", "miss"]


def test_clearing_leaves_the_files_of_others(airlift, use):
    use()
    theirs = {"ab/notes.entry": b"mine", "readme": b"mine"}
    for name, contents in theirs.items():
        write(f"cache/{name}", contents)
    airlift("cache", "--clear", env={"AIRLIFT_CACHE": "cache"})
    assert tree("cache") == theirs
    assert airlift("cache", "cache").stdout.split()[:2] == ["entries", "0"]


@pytest.mark.release
def test_a_warm_run_of_real_functions_gives_the_same_files(rows, corpus):
    arguments = [corpus("air/llama.rn"), "--function", "kernel_*norm*", "--cache", "cache"]
    cold = rows(*arguments)
    os.rename("out", "cold")
    assert rows(*arguments) == [{**row, "cache": "hit"} for row in cold]
    assert tree("out") == tree("cold")
