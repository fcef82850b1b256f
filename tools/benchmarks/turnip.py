"""Compiles SPIR-V with Turnip, Mesa's Vulkan driver, for an A740 that is not there."""

import json
import os
import struct
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

OP_EXECUTION_MODE, OP_VARIABLE, OP_DECORATE = 16, 59, 71
OP_IMAGE, OP_SAMPLER, OP_SAMPLED_IMAGE, OP_POINTER = 25, 26, 27, 32
BUFFER_BLOCK, LOCATION, BINDING, DESCRIPTOR_SET = 3, 30, 33, 34
INPUT, OUTPUT, STORAGE_BUFFER = 1, 3, 12
LOCAL_SIZE, DIMENSION_BUFFER = 17, 5


@dataclass
class Interface:
    """What a pipeline has to declare for a SPIR-V module."""

    bindings: set[tuple[int, int, int]]  # set, binding, VkDescriptorType
    inputs: int
    outputs: int
    threadgroup: Sequence[int]


@dataclass
class Pipeline:
    seconds: float
    shaders: list[dict[str, int]]


def instructions(path: Path) -> Iterator[tuple[int, Sequence[int]]]:
    data = path.read_bytes()
    words = struct.unpack(f"<{len(data) // 4}I", data)
    at = 5
    while at < len(words):
        yield words[at] & 0xFFFF, words[at + 1 : at + (words[at] >> 16)]
        at += words[at] >> 16


def interface(path: Path) -> Interface:
    code = list(instructions(path))
    decorations = {(x[0], x[1]): x[-1] for op, x in code if op == OP_DECORATE}
    types = {x[0]: (op, x) for op, x in code if OP_IMAGE <= op <= OP_POINTER}
    variables = [x for op, x in code if op == OP_VARIABLE]

    def descriptor_type(variable: Sequence[int]) -> int:
        target = types[variable[0]][1][2]
        op, x = types[target]
        if op == OP_IMAGE:
            return (4 if x[2] == DIMENSION_BUFFER else 2) + (x[6] == 2)
        if op == OP_SAMPLED_IMAGE:
            return 4 if types[x[1]][1][2] == DIMENSION_BUFFER else 1
        if op == OP_SAMPLER:
            return 0
        return 7 if variable[2] == STORAGE_BUFFER or (target, BUFFER_BLOCK) in decorations else 6

    def located(storage: int) -> int:
        return sum(x[2] == storage and (x[1], LOCATION) in decorations for x in variables)

    return Interface(
        {
            (decorations[x[1], DESCRIPTOR_SET], decorations[x[1], BINDING], descriptor_type(x))
            for x in variables
            if (x[1], BINDING) in decorations
        },
        located(INPUT),
        located(OUTPUT),
        next((x[2:] for op, x in code if op == OP_EXECUTION_MODE and x[1] == LOCAL_SIZE), ()),
    )


def request(stages: Sequence[Path]) -> str:
    """A line for time_turnip.c."""
    interfaces = [interface(stage) for stage in stages]
    bindings = sorted(set().union(*(each.bindings for each in interfaces)))
    numbers = [len(bindings), *sum(bindings, ()), interfaces[0].inputs, interfaces[-1].outputs]
    return "\t".join(map(str, [len(stages), *stages, *numbers])) + "\n"


class Turnip:
    def __init__(self) -> None:
        script = Path(__file__).with_name("build-turnip")
        self.folder = Path(subprocess.check_output([script], text=True).strip())

    def spirv(self, glsl: Path, output: Path) -> Path:
        glslang = self.folder / "bin/glslangValidator"
        subprocess.run([glslang, "--quiet", "-V", "-o", output, glsl], check=True)
        return output

    def compile(self, pipelines: Sequence[Sequence[Path]]) -> list[Pipeline]:
        built = self.folder / "build/src/freedreno"
        environment = {
            **os.environ,
            "LD_PRELOAD": str(built / "drm-shim/libfreedreno_noop_drm_shim.so"),
            "VK_ICD_FILENAMES": str(next(built.glob("vulkan/freedreno_devenv_icd.*.json"))),
            "FD_GPU_ID": "740",
            "MESA_SHADER_CACHE_DISABLE": "true",
        }
        output = subprocess.check_output(
            [self.folder / "bin/time-turnip"],
            input="".join(map(request, pipelines)),
            env=environment,
            text=True,
        )
        return [Pipeline(**json.loads(line)) for line in output.splitlines()]
