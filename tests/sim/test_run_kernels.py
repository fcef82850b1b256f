"""`airlift run` on kernels: bindings, dispatch and complaints."""

import json
import shlex
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "fixtures" / "run" / "kernels.ll"
WORDS = np.arange(100, dtype="u4")
RAMP = "ramp.json --threads 100 --threadgroup 32"
SWAP = "swap.json --groups 1 --threadgroup 100 --buffer 0=zeros,size=16 --buffer 5=in.bin"
SHRINK = "shrink.json --threads 3,2 --threadgroup 2,2 --texture 1=zeros,size=3x2"


@pytest.fixture(scope="module")
def compiled(airlift, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    airlift("compile", SOURCE, "--verify", "-o", folder)
    return folder / SOURCE.name


@pytest.fixture
def run(airlift, compiled, tmp_path):
    shutil.copytree(compiled, tmp_path, dirs_exist_ok=True)
    WORDS.tofile(tmp_path / "in.bin")
    return lambda line, expect=0: airlift(
        "run", *shlex.split(line), "-o", "out", cwd=tmp_path, expect=expect
    )


def output(folder, name, dtype="u4"):
    return np.fromfile(folder / "out" / name, dtype)


@pytest.mark.parametrize(
    ("options", "step"), [("", 0), ("--constant step=3", 3), ("--constant 3=0x10", 16)]
)
def test_a_ragged_grid_and_a_constant(run, tmp_path, options, step):
    run(f"{RAMP} --buffer 0=in.bin --buffer 7=in.bin,size=404 {options}")
    assert np.array_equal(output(tmp_path, "buffer0.bin"), WORDS * (step + 1))
    assert np.array_equal(output(tmp_path, "buffer7.bin"), [*WORDS, 0])
    assert np.array_equal(np.fromfile(tmp_path / "in.bin", "u4"), WORDS)


def test_a_file_name_may_hold_commas_and_equals(run, tmp_path):
    WORDS.tofile(tmp_path / "a,b=c.bin")
    run(f"{RAMP} --buffer 0=a,b=c.bin")
    assert np.array_equal(output(tmp_path, "buffer0.bin"), WORDS)


def test_a_fixed_threadgroup_and_a_set_constant(airlift, run, tmp_path):
    fixed = ["--threadgroup", "50", "--constant", "step=2", "--function", "ramp"]
    airlift("compile", SOURCE, *fixed, "-o", tmp_path / "ramp.bin")
    run("ramp.json --groups 2 --buffer 0=in.bin --constant step=2")
    assert np.array_equal(output(tmp_path, "buffer0.bin"), WORDS * 3)
    assert "another value" in run("ramp.json --groups 2 --constant step=1", 2).stderr
    assert "whole threadgroups of 50,1,1" in run("ramp.json --threads 99", 2).stderr


def test_an_argument_buffer_and_threadgroup_memory(run, tmp_path):
    run(f"{SWAP} --reference 0+8=buffer:5 --threadgroup-memory 2=400")
    assert np.array_equal(output(tmp_path, "buffer5.bin"), WORDS ^ 1)


def test_the_benchmark_kernel(run, tmp_path):
    c = np.linspace(-2, 0.25, 400, dtype="f4")
    c.tofile(tmp_path / "in.bin")
    result = run("iterate.json --threads 100 --threadgroup 64 --buffer 0=in.bin --summary")
    x = 0 * c
    for _ in range(256):
        x = x * x + c
    assert np.array_equal(output(tmp_path, "buffer0.bin", "f4"), x)
    assert "lane-instructions" in result.stdout


def png_of(pixels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, _ = pixels.shape
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, [header, b"IDAT" + zlib.compress(rows), b"IEND"])
    )


def test_a_png_gets_levels_and_comes_back(run, tmp_path):
    pixels = 4 * np.random.default_rng(1).integers(0, 64, (4, 6, 4), "u1")
    (tmp_path / "in.png").write_bytes(png_of(pixels))
    run(f"{SHRINK} --texture 0=in.png,levels=2")
    means = pixels.reshape(2, 2, 3, 2, 4).mean((1, 3))
    assert np.array_equal(output(tmp_path, "texture1.bin", "u1"), means.ravel())

    shutil.copy(tmp_path / "out" / "texture0.png", tmp_path / "again.png")
    run(f"{SHRINK} --texture 0=again.png")
    assert np.array_equal(output(tmp_path, "texture0.bin", "u1"), pixels.ravel())


@pytest.mark.parametrize(
    ("line", "code", "complaint"),
    [
        (RAMP, 2, "uses buffer 0 (data), which is not bound"),
        (f"{RAMP} --buffer 0=absent.bin", 1, "absent.bin"),
        (f"{RAMP} --buffer 0=zeros,size=396", 6, "outside every buffer"),
        (f"{RAMP} --buffer in.bin", 2, "not of the form N=VALUE"),
        (f"{RAMP} --buffer 31=in.bin", 2, "there is no buffer 31"),
        (f"{RAMP} --buffer 0=in.bin --buffer 0=in.bin", 2, "given twice"),
        (f"{RAMP} --buffer vertex:0=in.bin", 2, "no vertex function"),
        (f"{RAMP} --constant other=1", 2, "no such function constant"),
        (f"{RAMP} --constant step=1.5", 2, "is not a uint"),
        (f"{RAMP} --groups 1", 2, "either --groups or --threads"),
        (f"{RAMP} --threadgroup 64,64", 2, "threads, not 4096"),
        (f"{RAMP} --threads 0", 2, "not an integer from 1"),
        (f"{RAMP} --sampler 0=linear,address=around", 2, "not one of: clamp_to_edge"),
        (f"{RAMP} --colour", 2, "unknown option --colour"),
        (f"{RAMP} swap.json", 2, "a second kernel"),
        ("ramp.json --groups 1", 2, "needs --threadgroup"),
        ("ramp.bin --groups 1", 2, "not a function's .json"),
        (SWAP, 2, "uses threadgroup memory 2 (shared)"),
        (f"{SWAP} --threadgroup-memory 2=40000", 2, "more than the 32768 of a740"),
        (f"{SWAP} --threadgroup-memory 2=400", 6, "outside every buffer"),
        (f"{SWAP} --reference 0+9=buffer:5", 2, "from 0 to 8"),
        (SHRINK, 2, "uses texture 0 (from)"),
        (f"{SHRINK} --texture 0=in.bin", 2, "size is missing"),
        (f"{SHRINK} --texture 0=in.bin,size=4x4", 2, "has 400 bytes, but the texture needs 64"),
        (f"{SHRINK} --texture 0=zeros,size=4x4,layers=2", 2, "must be 2d"),
        (f"{SHRINK} --texture 0=zeros,size=4x4,format=r8uint", 2, "must hold real numbers"),
        (f"{SHRINK} --texture 0=zeros,size=4x4,mips=2", 2, "'mips', which is not one of"),
        (f"{SHRINK} --texture 0=zeros,size=16384x16384,layers=9", 3, "past the limit"),
    ],
)
def test_complaints(run, tmp_path, line, code, complaint):
    assert complaint in run(line, code).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (["abi"], 2, "abi is not 1"),
        (["binary", "sha256"], "0" * 64, "is not the binary that ramp.json describes"),
        (["chip", "name"], "a630", "chip.name is not one"),
        (["program", "code_bytes"], 1 << 20, "program.code_bytes is not an integer"),
        (["program", "inputs", 0, "register"], 190, "beyond the declared footprint"),
        (["buffers", 0, "index"], -1, "buffers[0].index is not an integer"),
        (["kernel"], [], "kernel is not an object"),
    ],
)
def test_a_description_that_does_not_fit(run, tmp_path, path, value, complaint):
    description = holder = json.loads((tmp_path / "ramp.json").read_text())
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    (tmp_path / "ramp.json").write_text(json.dumps(description))
    assert complaint in run(f"{RAMP} --buffer 0=in.bin", 3).stderr


@pytest.mark.release
def test_qualify_catches_most_mutants(airlift):
    command = [ROOT / "tools" / "mutate", SOURCE, "--count", "40", "--each", "20"]
    command += ["--least", "0.7"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert " of 40 (" in result.stdout
