"""Wraps a few lines of assembly in a kernel, with a description to match.

A body finds four words of its thread's input in r2.x to r2.w, and leaves its four results
there. r0.x is the thread's index in its group, r1 holds the buffer's address and the thread's
offset in it, r3 to r7 are free, and c0 holds 1, 2, 3 and 4.
"""

import hashlib
import json
import subprocess

import numpy as np

SETTLE = "(sy)(ss)(rpt5)nop"
PROLOGUE = f"""ldc.offset2.2.imm.base0 r1.x, 5, 0
shl.b r1.z, r0.x, 4
shl.b r1.w, r48.x, 10
{SETTLE}
add.u r1.z, r1.z, r1.w
{SETTLE}
ldg.a.u32 r2.x, g[r1.x+r1.z+0], 4
{SETTLE}
"""
EPILOGUE = f"""
(jp){SETTLE}
stg.a.u32 g[r1.x+r1.z+0], r2.x, 4
end
"""
LANES = 64


def settled(body):
    """Puts every wait and delay between the instructions, which semicolons separate."""
    return body.replace(";", f"\n{SETTLE}\n")


def description_of(code):
    return {
        "abi": 1,
        "name": "k",
        "stage": "kernel",
        "chip": {"name": "a740"},
        "binary": {"sha256": hashlib.sha256(code).hexdigest()},
        "program": {
            "offset_bytes": 0,
            "code_bytes": len(code),
            "full_registers_vec4": 8,
            "constants_vec4": 4,
            "merged_registers": True,
            "branch_stack": 2,
            "wave_lanes": LANES,
            "private_bytes": 16,
            "immediates": {"offset_vec4": 0, "words": [1, 2, 3, 4]},
            "bindless": dict.fromkeys(["uniform", "texture", "sampler", "storage"], True),
            "inputs": [
                {"kind": "local_id", "register": 0, "mask": 1},
                {"kind": "group_id", "register": 192, "mask": 1},
            ],
        },
        "root": {"size_bytes": 512, "uniform": {"set": 0, "slot": 0, "read_bytes": 512}},
        "buffers": [{"name": "data", "index": 0, "used": True, "address": True}],
        "kernel": {"max_threads": 128, "threadgroup_bytes": 512},
    }


class Handwritten:
    """`program` overrides keys of the description's program, and `keys` those at its top."""

    def __init__(self, airlift, folder, body, program=None, whole=False, **keys):
        self.airlift, self.folder = airlift, folder
        self.json, self.bin = folder / "k.json", folder / "k.bin"
        body = body.replace(";", "\n")
        (folder / "k.asm").write_text(body + "\n" if whole else PROLOGUE + body + EPILOGUE)
        assembled = self.helper("assemble", folder / "k.asm", self.bin)
        assert assembled.returncode == 0, assembled.stderr

        self.description = description_of(self.bin.read_bytes()) | keys
        self.description["program"] |= program or {}
        self.json.write_text(json.dumps(self.description))

    def helper(self, *arguments):
        command = [self.airlift.build / "tests" / "sim" / "handwritten", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def check(self):
        """The static check's exit code and complaint."""
        result = self.helper("check", self.json, self.bin)
        return result.returncode, result.stderr

    def start(self, words, *options, threadgroup=LANES, expect=0):
        (self.folder / "in.bin").write_bytes(words.tobytes())
        return self.airlift(
            "run", self.json, "--threads", len(words), "--threadgroup", threadgroup,
            "--buffer", f"0={self.folder / 'in.bin'}", "-o", self.folder, *options, expect=expect,
        )  # fmt: skip

    def run(self, *columns, options=(), threadgroup=LANES):
        """Takes up to four columns of 32-bit values, and gives four columns of words."""
        words = np.zeros((len(columns[0]), 4), np.uint32)
        for i, column in enumerate(columns):
            words[:, i] = column.view(np.uint32)
        self.start(words, *options, threadgroup=threadgroup)
        return np.fromfile(self.folder / "buffer0.bin", np.uint32).reshape(-1, 4).T.copy()
