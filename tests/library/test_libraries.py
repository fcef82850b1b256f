"""libairlift and libairlift-runtime, through clients that see only their headers."""

import json
import os
import random
import re
import struct
import subprocess

import pytest
from airfiles import bitcode, function, kernels, library, refused_function
from project import ROOT


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    functions = [function(f"k{i}", add=i, steps=i, gain=True) for i in range(12)]
    (tmp_path / "a.metallib").write_bytes(library([*functions, refused_function("r")]))


@pytest.fixture
def client(airlift):
    def run(name, *arguments, **variables):
        command = [airlift.build / "tests/library" / name, *map(str, arguments)]
        result = subprocess.run(
            command, capture_output=True, env=os.environ | variables, errors="replace", check=False
        )
        assert (result.returncode, result.stderr) == (0, "")
        return [line.split("\t") for line in result.stdout.splitlines()]

    return run


def results(lines):
    return {line[1]: line[2] for line in lines if line[0] != "heap"}


def rows(airlift, *arguments):
    report = airlift(*arguments, "--report", "-", expect=(0, 3, 4)).stdout
    return {
        (row["name"], row.get("variant", "")): row.get("binary_sha256")
        or "{code}: {message}".format(**row["refusal"])
        for row in json.loads(report)["functions"]
    }


@pytest.mark.parametrize("name", ["a.metallib", "many.air", "one.ll"])
def test_threads_get_what_the_command_line_gives(airlift, client, tmp_path, name):
    (tmp_path / "many.air").write_bytes(bitcode(kernels(*"abcdefghijkl", gain=True)))
    (tmp_path / "one.ll").write_text(kernels("k", gain=True), encoding="utf-16")
    wanted = rows(airlift, name, "-o", "out", "--constant", "gain=3")
    got = client("threads", 8, 1, "", name, IR3_SHADER_DEBUG="disasm,spillall", NIR_DEBUG="print")
    assert results(got) == {name: result for (name, _), result in wanted.items()}


def test_the_cache_gives_the_same_programs(airlift, client):
    first, second = (results(client("threads", 4, 1, "cache", "a.metallib")) for _ in range(2))
    assert first == second
    assert json.loads(airlift("cache", "cache", "--json").stdout)["hits"] == 12


def test_a_stored_hash_is_checked_first(client, tmp_path):
    damaged = bytearray(library([function("k")]))
    damaged[-40] ^= 1
    (tmp_path / "a.metallib").write_bytes(damaged)
    assert results(client("threads", 1, 1, "", "a.metallib"))["k"].startswith("corrupt: ")


@pytest.mark.release
def test_memory_is_flat(client):
    lines = client("threads", 1, 150, "", "a.metallib")
    heap = [int(line[1]) for line in lines if line[0] == "heap"]
    assert heap[-1] - heap[10] < 16384


@pytest.mark.release
def test_what_the_libraries_export_and_need(airlift):
    def output(*command):
        return subprocess.check_output(command, text=True)

    for name, header in ("libairlift", "compiler.h"), ("libairlift-runtime", "runtime.h"):
        exported = output("nm", "-D", "--defined-only", "-j", airlift.build / f"{name}.so")
        declared = re.findall(r"(airlift_\w+)\(", (ROOT / "include/airlift" / header).read_text())
        assert set(exported.split()) == set(declared)

    runtime = airlift.build / "libairlift-runtime.so"
    assert runtime.stat().st_size < 1_000_000
    needed = re.findall(r"NEEDED.*\[(.*)\]", output("readelf", "--dynamic", runtime))
    assert all(name.startswith(("libc.", "ld-")) for name in needed)


RULES = [
    {"function": "k1*", "constants": {"gain": 2}},
    {"function": "k1", "threadgroup": [32]},
    {"function": "k2", "variant": "any"},
    {"function": "k2", "variant": "five", "constants": {"gain": 5}},
    {"function": "k2", "variant": "wide", "constants": {"gain": 5}, "threadgroup": [128, 1]},
]


@pytest.fixture
def archived(airlift, tmp_path):
    (tmp_path / "v.json").write_text(json.dumps(RULES))
    return rows(airlift, "a.metallib", "--variants", "v.json", "--archive", "a.airlift")


def test_variants_by_function(airlift, archived):
    def alone(name, *options):
        return rows(airlift, "a.metallib", "--function", name, "-o", "k.bin", *options)[name, ""]

    assert archived["k0", ""] == alone("k0")
    assert archived["k10", ""] == alone("k10", "--constant", "gain=2")
    assert archived["k1", ""] == alone("k1", "--constant", "gain=2", "--threadgroup", 32)
    assert archived["k2", "wide"] == alone("k2", "--constant", "gain=5", "--threadgroup", 128)
    assert ("k2", "") not in archived


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ({"function": "nothing"}, "no function matches nothing"),
        ({"function": "k1", "constants": {"gian": 1}}, "declares the constant gian"),
        ({"function": "k1", "threadgroup": [0]}, "threadgroup[0] is not an integer"),
        ({"functions": "k1"}, "'functions', which is not one of"),
    ],
)
def test_a_wrong_rule(airlift, tmp_path, rule, complaint):
    (tmp_path / "v.json").write_text(json.dumps([rule]))
    assert complaint in airlift("a.metallib", "--variants", "v.json", "-o", "o", expect=2).stderr


def test_an_archive_has_all_that_compiled(client, archived):
    del archived["r", ""]
    listed = client("archives", "a.airlift")
    assert {(name, variant): hash_ for name, variant, hash_ in listed} == archived


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("k2 5 64", ("k2", "five")),
        ("k2 5 0", ("k2", "five")),
        ("k2 5 128", ("k2", "wide")),
        ("k2 6 128", ("k2", "any")),
        ("k2 - 0", ("k2", "any")),
        ("k1 2 0", ("k1", "")),
        ("k1 3 32", "constant-needed"),
        ("k1 2 64", "constant-needed"),
        ("r - 0", "not-an-entry"),
    ],
)
def test_finding_a_program(client, archived, query, found):
    [[result]] = client("archives", "a.airlift", *query.split())
    assert result.split(":")[0] == archived.get(found, found)


def test_a_damaged_archive_is_an_error(client, archived, tmp_path):
    whole, chance = (tmp_path / "a.airlift").read_bytes(), random.Random(1)
    places = [*range(0, 32, 3), *chance.sample(range(len(whole)), 10)]
    flipped = [whole[:i] + bytes([whole[i] ^ 16]) + whole[i + 1 :] for i in places]
    huge_count = whole[:20] + struct.pack("<I", 2**32 - 1) + whole[24:]
    for damaged in [*flipped, *(whole[:i] for i in places[::3]), huge_count, whole + b"x"]:
        (tmp_path / "b.airlift").write_bytes(damaged)
        assert client("archives", "b.airlift")[0][0].startswith("corrupt: ")


def test_each_pass_changes_what_it_should_and_no_more(client):
    declared = re.findall(
        r"airlift_nir_(\w+)\(", (ROOT / "src/compiler/passes/passes.h").read_text()
    )
    assert {line[0] for line in client("passes")} == set(declared)


def test_no_layer_reaches_round_the_build():
    sources = (ROOT / "src").rglob("*.[ch]")
    climbs = {
        line for path in sources for line in re.findall(r'#include "\.\..*', path.read_text())
    }
    assert climbs <= {'#include "../cli.h"'}
