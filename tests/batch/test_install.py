"""What `meson install` and the Debian package give, used away from the checkout."""

import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from airfiles import kernels
from batch_support import write
from project import ROOT

pytestmark = pytest.mark.release
CMAKE = os.environ.get("CMAKE", "cmake")


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The package, unpacked. tools/package fills it with `meson install`."""
    folder = tmp_path_factory.mktemp("package")
    package = output(ROOT / "tools/package", folder).strip()
    assert "libjansson" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root/usr"


def test_the_program_loads_nothing_of_the_compilers(prefix):
    dynamic = output("readelf", "--dynamic", prefix / "bin/airlift")
    assert "libjansson" in dynamic
    assert not any(word in dynamic for word in ("libstdc++", "libgcc_s", "RPATH", "RUNPATH"))


def test_the_installation(prefix):
    files = [str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()]
    assert all("airlift" in name for name in files)
    assert {
        "include/airlift/abi.h",
        "share/doc/airlift/copyright",
        "share/doc/airlift/cli.md",
    } <= set(files)

    def airlift(arguments):
        return output("airlift", *arguments.split(), env={"PATH": str(prefix / "bin")})

    write("k.ll", kernels("k", add=5))
    write("in.bin", struct.pack("<2I", 1, 2))
    airlift("k.ll -o k.bin")
    airlift("run k.json --groups 1,1,1 --threadgroup 2,1,1 --buffer 0=in.bin -o result")
    assert Path("result/buffer0.bin").read_bytes() == struct.pack("<2I", 6, 7)
    airlift("qualify k.ll --require-pass")

    write("driver.c", "#include <airlift/abi.h>\nstruct airlift_root root;\n")
    output(
        "gcc",
        "-std=c99",
        "-pedantic-errors",
        "-fsyntax-only",
        f"-I{prefix}/include",
        "driver.c",
    )

    manual = output(
        "man", "--warnings", prefix / "share/man/man1/airlift.1.gz", stderr=subprocess.STDOUT
    )
    assert all(word in manual for word in ("--min-coverage", "--draw", "EXIT STATUS"))
    assert "warning" not in manual

    def complete(line):
        script = f"""source {prefix}/share/bash-completion/completions/airlift
            COMP_WORDS=(airlift {line}) && COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _airlift {prefix}/bin/airlift "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[@]}}" """
        return output("bash", "-c", script).split()

    assert complete("qu") == ["qualify"]
    assert complete("qualify --req") == ["--require-pass"]
    assert complete("k.ll --chip a75") == ["a750", "a753"]
    assert complete("list k") == []


@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_the_example_builds_against_the_installed_libraries(airlift, prefix, tool):
    shutil.copytree(prefix / "share/doc/airlift/examples", "my examples")
    (folder,) = {path.parent for path in prefix.rglob("libairlift*.so")}
    if tool == "cmake":
        output(CMAKE, "-S", "my examples/library", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}")
        assert "Compiling the shaders" in output(CMAKE, "--build", ".")
        assert "Compiling the shaders" not in output(CMAKE, "--build", ".")
        assert b"later" not in Path("shaders.airlift").read_bytes()
        write("my examples/shaders/more/later.ll", kernels("later"))
        output(CMAKE, "--build", ".")
        assert b"later" in Path("shaders.airlift").read_bytes()
    else:
        search = f"--with-path={folder}/pkgconfig"
        assert "-lairlift-runtime" in output("pkg-config", search, "--libs", "airlift-runtime")
        flags = output("pkg-config", search, "--cflags", "--libs", "airlift").split()
        source = "my examples/library/compile.c"
        output("gcc", "-std=c11", "-pedantic-errors", source, *flags, "-o", "compile")

    write("k.ll", kernels("k", gain=True))
    said = output("./compile", "k.ll", "k", "mine.bin", env={"LD_LIBRARY_PATH": str(folder)})
    assert said.startswith("k: ")
    airlift(*"k.ll -o k.bin --chip a750 --constant gain=3 --threadgroup 64".split())
    assert Path("mine.bin").read_bytes() == Path("k.bin").read_bytes()
