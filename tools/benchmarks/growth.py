"""Kernels of any size, for seeing how time and memory grow."""

from collections.abc import Callable

POINTER = "ptr addrspace(1)"


def kernel(body: str, result: str, top: str = "") -> str:
    """`body` starts from %v0, and has the buffer %p."""
    return f"""target triple = "air64-apple-macosx14.0.0"
{top}
define void @k({POINTER} %buffer, i32 %id) {{
b0:
  %p = getelementptr i32, {POINTER} %buffer, i32 %id
  %v0 = load i32, {POINTER} %p
{body}
  store i32 {result}, {POINTER} %p
  ret void
}}
!air.version = !{{!0}}
!air.kernel = !{{!1}}
!0 = !{{i32 2, i32 6, i32 0}}
!1 = !{{ptr @k, !{{}}, !{{!2, !3}}}}
!2 = !{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}}
!3 = !{{i32 1, !"air.thread_position_in_grid"}}
"""


def stir(to: str, value: str, salt: int) -> str:
    return (
        f"{to}.a = lshr i32 {value}, {salt % 13 + 1}\n{to}.b = xor i32 {to}.a, {value}\n"
        f"{to} = add i32 {to}.b, {salt % 200 + 1}\n"
    )


def load(to: str, index: str) -> str:
    return (
        f"{to}.at = getelementptr i32, {POINTER} %p, i32 {index}\n"
        f"{to} = load i32, {POINTER} {to}.at\n"
    )


def arithmetic(n: int) -> str:
    return kernel("".join(stir(f"%v{i + 1}", f"%v{i}", i) for i in range(n)), f"%v{n}")


def loads(n: int) -> str:
    steps = (load(f"%w{i}", f"%v{i}") + stir(f"%v{i + 1}", f"%w{i}", i) for i in range(n))
    return kernel("".join(steps), f"%v{n}")


def stores(n: int) -> str:
    steps = (
        stir(f"%v{i + 1}", f"%v{i}", i)
        + f"%q{i} = getelementptr i32, {POINTER} %p, i32 {2 * i}\n"
        + f"store i32 %v{i + 1}, {POINTER} %q{i}\n"
        for i in range(n)
    )
    return kernel("".join(steps), f"%v{n}")


def blocks(n: int) -> str:
    steps = (
        f"%c{i} = icmp ult i32 %v{i}, {i + 9}\nbr i1 %c{i}, label %t{i}, label %b{i + 1}\n"
        f"t{i}:\n{load(f'%w{i}', f'%v{i}')}br label %b{i + 1}\n"
        f"b{i + 1}:\n%v{i + 1} = phi i32 [%v{i}, %b{i}], [%w{i}, %t{i}]\n"
        for i in range(n)
    )
    return kernel("".join(steps), f"%v{n}")


def functions(n: int) -> str:
    top = "".join(
        f"define i32 @f{i}(i32 %x) {{\n{stir('%y', '%x', i)}ret i32 %y\n}}\n" for i in range(n)
    )
    calls = "".join(f"%v{i + 1} = call i32 @f{i}(i32 %v{i})\n" for i in range(n))
    return kernel(calls, f"%v{n}", top)


def spills(n: int) -> str:
    """Every loaded value is live until the last has been loaded."""
    body = "".join(load(f"%v{i + 1}", f"%v{i}") for i in range(n))
    body += f"%s{n} = add i32 %v{n}, 0\n"
    for i in reversed(range(n)):
        body += f"%r{i} = lshr i32 %s{i + 1}, 1\n%s{i} = xor i32 %r{i}, %v{i}\n"
    return kernel(body, "%s0")


KINDS: dict[str, Callable[[int], str]] = {
    "arithmetic": arithmetic,
    "loads": loads,
    "stores": stores,
    "blocks": blocks,
    "functions": functions,
    "spills": spills,
}
