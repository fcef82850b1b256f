"""What `meson install` and the Debian package give, used away from the checkout."""

import struct
import subprocess
from pathlib import Path

import pytest
from airfiles import kernels
from batch_support import write
from project import ROOT

pytestmark = pytest.mark.release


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
