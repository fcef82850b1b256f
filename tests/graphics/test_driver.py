"""What a driver uploads and links for real shaders, worked out from docs/abi.md and abi.h.

The plans are checked against the shaders' sources, and against what their assembly reads.
"""

import hashlib
import json
import re
import struct
import subprocess

import pytest
from stage_source import ROOT, SCHEMA

FIELDS = """threads_per_grid threadgroups_per_grid dispatch_threads_per_threadgroup
    threads_per_threadgroup first_threadgroup first_thread buffers threadgroup_offsets""".split()
MACROS = """AIRLIFT_ABI_VERSION AIRLIFT_SET_UNIFORM AIRLIFT_SET_VERTEX_UNIFORM AIRLIFT_SET_TEXTURE
    AIRLIFT_SET_SAMPLER AIRLIFT_SLOT_ROOT AIRLIFT_SLOT_BUFFER(0) AIRLIFT_SLOT_TEXTURE(0)
    AIRLIFT_SLOT_SAMPLER(0)""".split()


@pytest.fixture(scope="module")
def abi(tmp_path_factory):
    """The header's numbers, from a C program that includes nothing else of ours."""
    numbers = {field: f"offsetof(struct airlift_root, {field})" for field in FIELDS}
    numbers |= {macro: macro for macro in MACROS} | {"size": "sizeof(struct airlift_root)"}
    prints = "".join(f'printf("%d ", (int)({number}));' for number in numbers.values())
    program = tmp_path_factory.mktemp("abi") / "numbers"
    subprocess.run(
        ["gcc", "-std=c99", "-Wall", "-Werror", "-xc", "-", "-o", program],
        input=f'#include "{ROOT}/include/airlift/abi.h"\n#include <stddef.h>\n#include <stdio.h>\n'
        f"int main(void) {{ {prints} }}",
        text=True,
        check=True,
    )
    return dict(zip(numbers, map(int, subprocess.check_output([program]).split())))


def load(airlift, abi, library, name, folder):
    """Step 1. Returns the description, and the assembly to check the plan against."""
    airlift(library, "--function", name, "-o", folder / f"{name}.bin")
    description = json.loads((folder / f"{name}.json").read_text())
    SCHEMA.validate(description)
    assert description["abi"] == abi["AIRLIFT_ABI_VERSION"]
    code = (folder / f"{name}.bin").read_bytes()
    assert description["binary"]["sha256"] == hashlib.sha256(code).hexdigest()
    return description, (folder / f"{name}.asm").read_text()


def uniform_views(description):
    """{(set, slot): (name, bytes that must be readable)}"""
    owners = [{"name": "root", **description["root"]}, *description["buffers"]]
    return {
        (view["set"], view["slot"]): (owner["name"], view["read_bytes"])
        for owner in owners
        if (view := owner.get("uniform"))
    }


def uniform_reads(assembly):
    """Each (set, slot, first byte, end) that the code loads."""
    pattern = r"ldc(?:\.u)?(?:\.offset(\d))?\.(\d+)(\.k)?\.imm\.base(\d) \S+, (\d+), (\d+)"
    found = re.findall(pattern, assembly)
    assert len(found) == assembly.count("ldc.")
    for word, count, whole, set, row, slot in found:
        first = 16 * int(row) + 4 * int(word or 0)
        yield int(set), int(slot), first, first + int(count) * (16 if whole else 4)


def assert_covers(views, assembly):
    for set, slot, _, end in uniform_reads(assembly):
        assert end <= views[set, slot][1]


def link(vertex, fragment):
    """The entries of SP_VS_OUTPUT_REG and SP_VS_VPC_DEST_REG: (register, mask, location)."""
    outputs = {each.get("identity", each["kind"]): each for each in vertex["program"]["outputs"]}
    entries = [
        (outputs[each["identity"]]["register"], (1 << each["components"]) - 1, each["location"])
        for each in fragment["fragment"]["varyings"]
        if each["used"]
    ]
    location = fragment["fragment"]["varying_components"]
    for kind in ("layer", "viewport", "position", "point_size"):
        if output := outputs.get(kind):
            entries.append((output["register"], output["mask"], location))
            location += output["mask"].bit_length()
    return entries


def test_sdl_copy_shaders(airlift, abi, corpus, tmp_path):
    library = corpus("air/SDL/src/render/metal/SDL_shaders_metal_ios.h.0.metallib")
    vertex, vertex_code = load(airlift, abi, library, "SDL_Copy_vertex", tmp_path)
    fragment, fragment_code = load(airlift, abi, library, "SDL_Copy_fragment", tmp_path)

    # Two matrices at indices 2 and 3, and 48 bytes of constants that are read as 64.
    views = uniform_views(vertex) | uniform_views(fragment)
    own, shared = abi["AIRLIFT_SET_VERTEX_UNIFORM"], abi["AIRLIFT_SET_UNIFORM"]
    root, first = abi["AIRLIFT_SLOT_ROOT"], abi["AIRLIFT_SLOT_BUFFER(0)"]
    assert views == {
        (own, root): ("root", abi["size"]),
        (own, first + 2): ("projection", 64),
        (own, first + 3): ("transform", 64),
        (shared, root): ("root", abi["size"]),
        (shared, first): ("c", 64),
    }
    assert_covers(views, vertex_code + fragment_code)

    # One texture and one sampler, which a1.x names as 8 * slot + set.
    (texture,), (sampler,) = fragment["textures"], fragment["samplers"]
    assert (texture["sets"], texture["slot"], sampler["slot"]) == (
        [abi["AIRLIFT_SET_TEXTURE"]],
        abi["AIRLIFT_SLOT_TEXTURE(0)"],
        abi["AIRLIFT_SLOT_SAMPLER(0)"],
    )
    assert set(re.findall(r"sam\w*\.base(\d).* t#(\d+), a1", fragment_code)) == {
        (str(texture["sets"][0]), str(texture["slot"]))
    }
    assert f"a1.x, {8 * sampler['slot'] + abi['AIRLIFT_SET_SAMPLER']}\n" in fragment_code

    # The immediates hold the sRGB curve's 2.4, bit for bit, and the pair fits.
    program = fragment["program"]
    immediates = program["immediates"]
    assert struct.unpack("<I", struct.pack("<f", 2.4))[0] in immediates["words"]
    assert immediates["offset_vec4"] + len(immediates["words"]) // 4 <= program["constants_vec4"]
    assert program["constants_vec4"] + vertex["program"]["constants_vec4"] <= 512

    # Colour and coordinates pass through, so they leave in the registers that they came in.
    fetched = {each["index"]: each for each in vertex["program"]["inputs"]}
    assert {index: each["mask"] for index, each in fetched.items()} == {0: 3, 1: 15, 2: 3}
    color, coordinates, position = link(vertex, fragment)
    assert color == (fetched[1]["register"], 15, 0)
    assert coordinates == (fetched[2]["register"], 3, 4)
    assert position[1:] == (15, 6)

    binning = vertex["binning_program"]
    assert [each["index"] for each in binning["inputs"]] == [0]
    assert [each["kind"] for each in binning["outputs"]] == ["position"]
    assert binning["offset_bytes"] >= vertex["program"]["padded_bytes"]


def test_ggml_softmax(airlift, abi, corpus, tmp_path):
    kernel, code = load(airlift, abi, corpus("air/llama.rn"), "kernel_soft_max_f32", tmp_path)
    views = uniform_views(kernel)
    uniform, root = abi["AIRLIFT_SET_UNIFORM"], abi["AIRLIFT_SLOT_ROOT"]
    assert views == {
        (uniform, root): ("root", abi["size"]),
        (uniform, abi["AIRLIFT_SLOT_BUFFER(0)"]): ("args", 128),
    }
    assert_covers(views, code)

    addresses = {each["name"]: each["index"] for each in kernel["buffers"] if each["address"]}
    assert addresses == {"src0": 1, "src1": 2, "src2": 3, "dst": 4}
    assert [each["index"] for each in kernel["threadgroup_buffers"] if each["used"]] == [0]
    assert kernel["kernel"] == {
        "max_threads": 1024,
        "threadgroup_bytes": 0,
        "linear_dispatch": True,
        "splittable": True,
        "round_robin": False,
    }
    assert kernel["program"]["wave_lanes"] == 64
    assert {each["kind"] for each in kernel["program"]["inputs"]} == {"group_id", "local_id"}

    # The code loads each word of the root buffer that the plan fills in for a binding.
    words = lambda first, end: set(range(first // 4, end // 4))
    filled = words(abi["threadgroup_offsets"], abi["threadgroup_offsets"] + 4)
    for index in addresses.values():
        filled |= words(abi["buffers"] + 8 * index, abi["buffers"] + 8 * index + 8)
    reads = [read[2:] for read in uniform_reads(code) if read[:2] == (uniform, root)]
    assert filled <= set().union(*(words(*read) for read in reads))
