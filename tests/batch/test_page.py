"""The HTML page, in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from airfiles import function, library, refused_function
from batch_support import read_json, write

pytestmark = pytest.mark.release

HELPERS = """
const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);
const column = (id, n) => texts(`#${id} tbody td:nth-child(${n})`);
const press = (id, label) => [...document.querySelectorAll(`#${id} button`)]
  .find(button => button.textContent === label).click();
const enter = (id, value, event) => {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event(event));
};
"""


def evaluate(page, script):
    """Opens the page with `script`, a function's body, added, and returns what that returns."""
    browser = shutil.which("chromium") or pytest.skip("chromium is not installed")
    result = f"JSON.stringify((() => {{ {HELPERS} {script} }})())"
    probe = f"<script>document.documentElement.textContent = {result}</script>"
    command = [
        browser,
        *"--headless --disable-gpu --disable-quic --no-first-run --disable-sync".split(),
        *"--disable-background-networking --disable-component-update --dump-dom".split(),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        f"--user-data-dir={Path('profile').resolve()}",
        write("probed.html", Path(page).read_text() + probe).resolve().as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True).stdout
    return json.loads(html.unescape(re.search(r"<html[^>]*>(.*)</html>", dom, re.DOTALL)[1]))


def test_chips_side_by_side_and_names_as_text(airlift):
    hostile = "</script><!--<img src=x onerror=alert(1)>"
    functions = [function("short"), function("long", steps=20), refused_function(hostile)]
    write("a.metallib", library(functions))
    for chip in ("a740", "a750"):
        airlift("a.metallib", "-o", chip, "--chip", chip, "--report", f"{chip}.json", expect=4)
    report = read_json("a740.json")
    airlift("report", "a740.json", "a750.json", "--html", "page.html")

    seen = evaluate(
        "page.html",
        """const names = column("functions", 1);
        press("functions", "a750 instructions");
        const sorted = column("functions", 1);
        enter("outcome", "refused", "change");
        return {names, sorted, refused: column("functions", 1), heads: texts("#functions th"),
                tiles: texts(".tile b"), text: document.body.innerText,
                foreign: texts("img, link, [src]").length};""",
    )
    assert seen["names"] == ["short", "long", hostile]
    assert seen["sorted"] == ["long", "short", hostile]
    assert seen["refused"] == [hostile]
    assert {"a740 outcome", "a750 outcome"} <= set(seen["heads"])
    assert seen["tiles"] == ["3", "2", "1"] * 2
    assert seen["foreign"] == 0
    for fact in (
        "Nothing ran on a GPU",
        report["inputs"][0]["input_sha256"],
        *report["tool"].values(),
    ):
        assert fact in seen["text"]


def test_twenty_thousand_rows(airlift):
    def row(index):
        common = {"input": f"lib{index % 50}", "name": f"f{index}", "stage": "kernel"}
        if index % 10:
            return {
                **common,
                "status": "compiled",
                "exit_code": 0,
                "stats": {"instructions": index},
            }
        refusal = {"code": "double" if index % 30 == 0 else "mesh", "message": "no"}
        return {**common, "status": "refused", "exit_code": 4, "refusal": refusal}

    inputs = [
        {"input": "lib1", "source_url": "https://example.org/lib1", "licence": "MIT"},
        {"input": "lib2", "source_url": "javascript:alert(1)"},
    ]
    rows = [row(index) for index in range(20000)]
    write("r.json", {"schema": 1, "chip": {"name": "a740"}, "inputs": inputs, "functions": rows})
    airlift("report", "r.json", "--html", "page.html")

    seen = evaluate(
        "page.html",
        """const links = [...new Set([...document.links].map(a => a.getAttribute("href")))];
        press("functions", "Instructions");
        press("functions", "Next");
        const second = column("functions", 1), range = texts("#functions .range");
        enter("search", "F1234 LIB34", "input");
        return {links, second, range, found: column("functions", 1),
                ranking: [column("refusals", 1), column("refusals", 2)]};""",
    )
    assert (len(seen["second"]), seen["second"][0]) == (100, "f19888")
    assert seen["range"] == ["101 to 200 of 20,000"]
    assert seen["found"] == ["f1234"]
    assert seen["ranking"] == [["mesh", "double"], ["1,333", "667"]]
    assert sorted(seen["links"]) == ["#functions", "https://example.org/lib1"]
