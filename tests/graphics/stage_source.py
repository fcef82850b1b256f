"""Writes AIR modules from Metal's names for things, and compiles them.

In a body, `p1` is `ptr addrspace(1)`, and whatever is called gets declared.
"""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = jsonschema.Draft202012Validator(
    json.loads((ROOT / "docs/description.schema.json").read_text())
)
SCALARS = {"bool": "i1", "char": "i8", "short": "i16", "int": "i32", "long": "i64"}


def ir(metal):
    """`ushort2` is `<2 x i16>`."""
    name, lanes = re.fullmatch(r"u?([a-z]+)(\d?)", metal).groups()
    scalar = SCALARS.get(name, name)
    return f"<{lanes} x {scalar}>" if lanes else scalar


def keys(*items):
    """Strings become AIR's keys, unless they are operands already; numbers become i32."""
    return ", ".join(
        f"i32 {item}" if isinstance(item, int) else item if item[0] == "!" else f'!"air.{item}"'
        for item in items
    )


@dataclass(frozen=True)
class Variable:
    """A parameter called %name, or an output whose value is %name."""

    name: str
    type: str
    metadata: str
    only_if: int | None = None  # the index of a bool function constant

    def when(self, index):
        return replace(self, only_if=index)

    def node(self, *position):
        predicate = f'!{{p2 @present{self.only_if}, !"bool", !"c{self.only_if}"}}'
        optional = [] if self.only_if is None else ["function_constant", predicate]
        named = keys("arg_name", f'!"{self.name}"')
        return f"!{{{keys(*position, *optional, self.metadata, named)}}}"


def value(name, metal, *kind, type=None):
    return Variable(name, type or ir(metal), keys(*kind, "arg_type_name", f'!"{metal}"'))


def attribute(name, metal, index):
    return value(name, metal, "vertex_input", "location_index", index, 1)


def varying_out(name, metal, identity=None):
    return value(name, metal, "vertex_output", f'!"user({identity or name})"')


def varying(name, metal, *mode, type=None):
    mode = mode or ("center", "perspective")
    return value(name, metal, "fragment_input", f'!"user({name})"', *mode, type=type)


def color(name, metal="float4", index=0, source=0):
    return value(name, metal, "render_target", index, source)


def texture(name, metal, index=0, count=1, type="p1"):
    access = re.search(r", (\w+)>", metal)[1]
    return value(name, metal, "texture", "location_index", index, count, access, type=type)


def sampler(name, index=0, count=1, type="p2"):
    metal = "sampler" if count == 1 else f"array<sampler, {count}>"
    return value(name, metal, "sampler", "location_index", index, count, type=type)


def buffer(name, metal, index, element_bytes, space=1, size=None, members=None, kind="buffer"):
    return value(
        *[name, metal, kind, *(["buffer_size", size] if size else []), "location_index", index, 1],
        *["read" if space == 2 else "read_write", "address_space", space],
        *(["struct_type_info", members] if members else []),
        *["arg_type_size", element_bytes, "arg_type_align_size", 8 if members else 4],
        type=f"p{space}",
    )


def declarations(text):
    found = {}
    for result, name, operands in re.findall(r"call (?:fast )?(.+?) @(air\.[\w.]+)\((.*)\)", text):
        operands = re.sub(r"<(?!\d+ x)[^>]*>|\([^)]*\)", "", operands)
        types = [re.match(r"<.*>|\w+", each)[0] for each in operands.split(", ") if each]
        found[name] = f"declare {result} @{name}({', '.join(types)})"
    return "\n".join(found.values())


def function_constants(indices):
    """The globals, the initialiser and the metadata of bool constants c0, c1 and so on."""
    if not indices:
        return ""

    text = "".join(
        f"@c{i}.MTL_FC_INIT_{i}_b = internal addrspace(2) externally_initialized constant i8 undef,"
        f' section "air.fc_initializer"\n@present{i} = internal addrspace(2) global i8 0\n'
        f'!{100 + i} = !{{p2 @c{i}.MTL_FC_INIT_{i}_b, !"bool", !"c{i}", i32 {i}, i1 true}}\n'
        for i in indices
    )
    copies = "".join(
        f"%v{i} = load i8, p2 @c{i}.MTL_FC_INIT_{i}_b\nstore i8 %v{i}, p2 @present{i}\n"
        for i in indices
    )
    return f"""{text}
@llvm.global_ctors = appending global [1 x {{i32, ptr, ptr}}]
  [{{i32, ptr, ptr}} {{i32 65535, ptr @initialise, ptr null}}]
define internal void @initialise() section "air.static_init" {{
{copies}ret void
}}
!air.function_constants = !{{{", ".join(f"!{100 + i}" for i in indices)}}}
"""


def module(stage, arguments, outputs, body="", top="", version=(2, 6), attributes=()):
    """The function is called `f`."""
    result = f"<{{{', '.join(output.type for output in outputs)}}}>" if outputs else "void"
    last = "undef" if outputs else ""
    for i, output in enumerate(outputs):
        body += f"\n%result{i} = insertvalue {result} {last}, {output.type} %{output.name}, {i}"
        last = f"%result{i}"

    nodes = [
        "!{" + ", ".join(output.node() for output in outputs) + "}",
        "!{" + ", ".join(argument.node(i) for i, argument in enumerate(arguments)) + "}",
        *attributes,
    ]
    text = f"""target triple = "air64-apple-macosx14.0.0"
{top}
{function_constants(sorted({v.only_if for v in [*arguments, *outputs]} - {None}))}
{declarations(top + body)}
define {result} @f({", ".join(f"{each.type} %{each.name}" for each in arguments)}) {{
entry:
{body}
ret {result} {last}
}}
!air.version = !{{!0}}
!air.{stage} = !{{!1}}
!0 = !{{i32 {version[0]}, i32 {version[1]}, i32 0}}
!1 = !{{ptr @f, {", ".join(nodes)}}}
"""
    return re.sub(r"(?<![.\w%])p([1-7])\b", r"ptr addrspace(\1)", text)


def vector(name, element, *lanes):
    """Instructions that make %name of the operands."""
    if len(lanes) == 1:
        return f"%{name} = bitcast {element} {lanes[0]} to {element}\n"

    type = f"<{len(lanes)} x {element}>"
    names = ["undef", *(f"%{name}.{i}" for i in range(1, len(lanes))), f"%{name}"]
    return "".join(
        f"{names[i + 1]} = insertelement {type} {names[i]}, {element} {lane}, i32 {i}\n"
        for i, lane in enumerate(lanes)
    )


def compiled(airlift, folder, text, *options, name="f"):
    """Compiles to folder/name.*, and returns the description, checked against its schema."""
    source = folder / f"{name}.ll"
    source.write_text(text)
    airlift("compile", source, "-o", folder / f"{name}.bin", "--verify", *options)
    description = json.loads((folder / f"{name}.json").read_text())
    SCHEMA.validate(description)
    return description


def qualify_all(airlift, folder, modules, *options):
    """Qualifies many modules in one run, and returns each one's row of the report."""
    for name, text in modules.items():
        (folder / f"{name}.ll").write_text(text)
    result = airlift("qualify", folder, "--report", "-", "-j", 1, *options, expect=None)
    return {Path(row["input"]).stem: row for row in json.loads(result.stdout)["functions"]}


def assert_passed(row):
    assert row.get("qualification", {}).get("verdict") == "pass", (
        row.get("refusal") or row["qualification"]
    )
