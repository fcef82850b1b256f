"""How the value of `--constant` is read as the constant's type."""

import json
import struct

import pytest
from stage_source import ir, module

# None is a misfit.
VALUES = [
    ("bool", "true", b"\1"),
    ("bool", "0", b"\0"),
    ("bool", "2", None),
    ("bool", "truely", None),
    ("char", "-128", b"\x80"),
    ("char", "128", None),
    ("char", "0xff", b"\xff"),
    ("uchar", "256", None),
    ("uint", "-1", None),
    ("uint", "010", struct.pack("<I", 10)),
    ("uint", "1.5", None),
    ("int", "", None),
    ("long", "-9223372036854775808", struct.pack("<q", -(2**63))),
    ("ulong", "18446744073709551616", None),
    ("ushort3", "1, 0x20,3", struct.pack("<3H", 1, 32, 3)),
    ("ushort3", "1,2", None),
    ("float2", "0.1,-inf", struct.pack("<2f", 0.1, float("-inf"))),
    ("float", "1e39", None),
    ("float", "1,2", None),
    ("half", "6e-8", b"\1\0"),
    ("half", "65520", None),
]


@pytest.mark.parametrize(("metal", "text", "expected"), VALUES)
def test_value(airlift, tmp_path, metal, text, expected):
    stored = "i8" if metal == "bool" else ir(metal)
    top = f"""@c.MTL_FC_INIT_7 = internal addrspace(2) externally_initialized
                constant {stored} undef
              !air.function_constants = !{{!9}}
              !9 = !{{p2 @c.MTL_FC_INIT_7, !"{metal}", !"c", i32 7, i1 true}}"""
    (tmp_path / "f.ll").write_text(module("kernel", [], [], top=top))

    arguments = [tmp_path / "f.ll", "-o", tmp_path / "f.bin", "--constant", f"7={text}"]
    if expected is None:
        assert metal in airlift(*arguments, expect=2).stderr
    else:
        airlift(*arguments)
        (constant,) = json.loads((tmp_path / "f.json").read_text())["function_constants"]
        assert constant["value"] == expected.hex()
