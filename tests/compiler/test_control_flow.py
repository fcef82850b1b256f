"""Any graph of blocks, against an interpreter of the same graph."""

import random

import pytest
from kernel_source import MASK, Kernel, module

FUEL = 40


def random_graph(seed, size, back_edges):
    """Each block's successors. `size` stands for the end."""
    generator = random.Random(seed)

    def target(block):
        if generator.random() < back_edges:
            return generator.randint(0, block)
        return generator.randint(block + 1, min(block + 6, size))

    return [
        [target(block) for _ in range(generator.choice([1, 2, 2, 2, 5]))] for block in range(size)
    ]


def graph_source(graph):
    """Each block stirs a hash, which picks the next block. Fuel ends the loops."""
    text = """%hash = alloca i32
              %fuel = alloca i32
              store i32 %x, ptr %hash
              store i32 0, ptr %fuel
              br label %b0
    """
    for block, successors in enumerate(graph):
        cases = " ".join(f"i32 {i}, label %b{to}" for i, to in enumerate(successors[1:], 1))
        loops = min(successors) <= block
        text += f"""b{block}:
            %h{block} = load i32, ptr %hash
            %m{block} = mul i32 %h{block}, 1664525
            %n{block} = add i32 %m{block}, {block}
            store i32 %n{block}, ptr %hash
            %f{block} = load i32, ptr %fuel
            %g{block} = add i32 %f{block}, {int(loops)}
            store i32 %g{block}, ptr %fuel
            %empty{block} = icmp ugt i32 %g{block}, {FUEL}
            br i1 {f"%empty{block}" if loops else "false"}, label %b{len(graph)}, label %pick{block}
        pick{block}:
            %t{block} = lshr i32 %n{block}, 20
            %s{block} = urem i32 %t{block}, {len(successors)}
            switch i32 %s{block}, label %b{successors[0]} [{cases}]
        """
    return text + f"b{len(graph)}:\n%r = load i32, ptr %hash"


def walk(graph, value):
    block = fuel = 0
    while block < len(graph):
        value = (value * 1664525 + block) & MASK
        fuel += min(graph[block]) <= block
        if fuel > FUEL:
            break
        block = graph[block][(value >> 20) % len(graph[block])]
    return value


GRAPHS = {
    "irreducible": [[1, 2], [2, 3], [1, 3]],
    "breaks and continues from three loops deep": [
        [1],
        [2, 5],
        [3, 4],
        [2, 1, 0, 6, 5],
        [1],
        [0, 6],
    ],
    "irreducible within irreducible": [[1, 4], [2], [3], [4, 1], [2]],
    "a long chain of early exits": [[i + 1] * 7 + [60] for i in range(60)],
    "a large switch": [list(range(1, 71)), *([71 if i % 3 else i + 1] for i in range(1, 71))],
    **{f"acyclic {seed}": random_graph(seed, 24, 0) for seed in range(3)},
    **{f"cyclic {seed}": random_graph(seed, 14, 0.25) for seed in range(8)},
}


@pytest.mark.parametrize("name", GRAPHS)
def test_graph(airlift, tmp_path, name):
    graph = GRAPHS[name]
    Kernel(airlift, tmp_path, module(graph_source(graph))).check(lambda t: walk(graph, t.x))


@pytest.mark.parametrize("end", ["unreachable", "call void @llvm.trap()\nbr label %safe"])
def test_a_thread_ends_before_the_load_that_it_guards(airlift, tmp_path, end):
    body = f"""%index = call i32 @same(i32 %x)
               %inside = icmp ult i32 %index, 256
               br i1 %inside, label %safe, label %outside
             outside:
               {end}
             safe:
               %at = getelementptr i32, p1 %in, i32 %index
               %word = load i32, p1 %at
               %zero = icmp eq i32 %word, 0
               %r = select i1 %zero, i32 1, i32 2"""
    top = "declare void @llvm.trap()\ndefine i32 @same(i32 %x) { ret i32 %x }"
    kernel = Kernel(airlift, tmp_path, module(body, top))
    kernel.check(lambda t: 0 if t.x >= 256 else 2 if t.x else 1)


def test_calls_with_pointers_and_several_returns(airlift, tmp_path):
    top = """define i32 @step(ptr %total, i32 %n) noinline optnone {
               %old = load i32, ptr %total
               %odd = trunc i32 %n to i1
               br i1 %odd, label %add, label %keep
             add:
               %new = add i32 %old, %n
               store i32 %new, ptr %total
               ret i32 1
             keep:
               ret i32 0
             }"""
    body = """%total = alloca i32
              store i32 7, ptr %total
              %a = call i32 @step(ptr %total, i32 %x)
              %b = call i32 @step(ptr %total, i32 %y) noinline
              %sum = load i32, ptr %total
              %calls = add i32 %a, %b
              %r = xor i32 %sum, %calls"""
    kernel = Kernel(airlift, tmp_path, module(body, top))
    kernel.check(lambda t: 7 + t.x * (t.x & 1) + t.y * (t.y & 1) ^ (t.x & 1) + (t.y & 1))
    assert kernel.description["stats"]["spills"] == 0
