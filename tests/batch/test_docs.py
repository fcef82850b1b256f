"""The manual's commands run, its links lead somewhere, and its tables are the code's."""

import os
import re
import shutil
import subprocess

import pytest
from project import ROOT

PAGES = sorted(
    str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
)

# These build, install or download, which the tests of the tools themselves cover.
NOT_RUN = re.compile(r"tools/|\b(git|meson|sudo|corpus)\b")


@pytest.mark.release
@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page_run(airlift, page):
    text = (ROOT / page).read_text()
    for tool in re.findall(r"(?<![\w/])tools/[\w-]+(?:\.\w+)?", text):
        assert (ROOT / tool).exists(), tool

    shutil.copytree(ROOT / "examples", "examples")
    os.symlink(ROOT / "fixtures", "fixtures")
    os.mkdir("build")
    os.symlink(airlift.path, "build/airlift")
    environment = {**os.environ, "PATH": f"{airlift.build}:{os.environ['PATH']}"}
    for block in re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if not NOT_RUN.search(block):
            subprocess.run(["bash", "-exc", block], env=environment, check=True, timeout=300)


@pytest.mark.parametrize("page", PAGES)
def test_the_links_of_a_page_lead_somewhere(page):
    text = re.sub(r"```.*?```|`.*?`", "", (ROOT / page).read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("command", ["compile", "qualify", "list", "report", "chips", "cache"])
def test_the_manual_has_every_option(airlift, command):
    manual = (ROOT / "docs/cli.md").read_text()
    for option in re.findall(r"--[a-z-]+", airlift(command, "--help").stdout):
        assert option in manual


def test_the_refusals_page_is_current():
    page = subprocess.check_output([ROOT / "tools/make-refusals-page", "--print"], text=True)
    assert page == (ROOT / "docs/refusals.md").read_text(), "run tools/make-refusals-page"
