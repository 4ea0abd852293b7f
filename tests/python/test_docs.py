"""The manual's examples give the results that they show, and its links lead somewhere.

What happens to a fenced block depends on its language:
  pycon    runs as a doctest, with `np` and `sb` imported except in the README
  console  runs in a shell; "..." in the output shown stands for any text
  python   must parse; if it defines a function it runs, so that later blocks can call it
  cpp      must be part of the example that the install check builds
The blocks of a page share one namespace and one empty working folder.
"""

import ast
import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import samebits as sb

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
CPP_EXAMPLE = ROOT / "examples/cpp/main.cpp"
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
CHECKED = {"console", "cpp", "pycon", "python"}
SHOWS_NO_RESULT = {"", "cmake", "sh", "text"}

each_page = pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)


class Block(NamedTuple):
    language: str
    text: str
    line: int


def blocks_of(text):
    for match in FENCE.finditer(text):
        indent, language, body = match.groups()
        line = text.count("\n", 0, match.start()) + 1
        yield Block(language, re.sub(f"(?m)^{indent}", "", body), line)


class Session:
    """Runs the blocks of one page. Each checked language has a method of its name."""

    def __init__(self, page):
        self.page = page
        self.names = {} if page == README else {"np": np, "sb": sb}

    def run(self, block):
        if block.language != "pycon":
            assert not re.search(r"(?m)^>>> ", block.text), "mark it pycon, so that it runs"
        if block.language != "console":
            assert not re.search(r"(?m)^\$ ", block.text), "mark it console, so that it runs"
        if block.language not in SHOWS_NO_RESULT:
            assert block.language in CHECKED, f"line {block.line}: unknown language"
            getattr(self, block.language)(block)

    def pycon(self, block):
        test = doctest.DocTestParser().get_doctest(
            block.text, self.names, self.page.name, str(self.page), block.line
        )
        complaints = []
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        results = runner.run(test, out=complaints.append, clear_globs=False)
        assert results.attempted > 0, f"line {block.line}: no example"
        assert results.failed == 0, "".join(complaints)
        self.names = test.globs

    def console(self, block):
        before, *steps = re.split(r"(?m)^\$ ", block.text)
        assert steps and not before, f"line {block.line}: a command must come first"
        python = shlex.quote(sys.executable)
        functions = f'python() {{ {python} "$@"; }}; samebits() {{ python -m samebits "$@"; }}; '
        for step in steps:
            command, shown = step.split("\n", 1)
            printed = subprocess.run(
                ["bash", "-c", functions + command],
                env={**os.environ, "PYTHONPATH": str(Path(sb.__file__).parents[1])},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ).stdout
            matches = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
            assert matches, f"{command} printed:\n{printed}"

    def python(self, block):
        tree = ast.parse(block.text)
        if any(isinstance(node, ast.FunctionDef) for node in tree.body):
            exec(compile(tree, str(self.page), "exec"), self.names)

    def cpp(self, block):
        assert " ".join(block.text.split()) in " ".join(CPP_EXAMPLE.read_text().split())


def prose_of(page):
    return FENCE.sub("", page.read_text())


def links_of(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@each_page
def test_examples(page, tmp_path, monkeypatch):
    assert "```" not in prose_of(page), "a block is not closed, or has an odd opening line"
    monkeypatch.chdir(tmp_path)
    session = Session(page)
    for block in blocks_of(page.read_text()):
        session.run(block)


@each_page
def test_links_resolve(page):
    local = [link for link in links_of(page) if "://" not in link]
    assert [link for link in local if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} <= set(links_of(README))


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("pycon", ">>> 1 + 1\n3\n"),
        ("console", "$ samebits --version\nsamebits 0.0\n"),
        ("cpp", "sb::no_such_function();\n"),
        ("python", ">>> 1 + 1\n3\n"),
        ("sh", "$ echo 2\n3\n"),
        ("pyhton", "1 + 1\n"),
    ],
)
def test_a_planted_wrong_example_fails(language, text):
    (block,) = blocks_of(f"```{language}\n{text}```\n")
    with pytest.raises(AssertionError):
        Session(README).run(block)


def test_a_planted_broken_link_fails():
    assert resolves(README, "docs/sums.md#byte-format")
    assert not resolves(README, "docs/sums.md#no-such-heading")
    assert not resolves(README, "docs/no-such-page.md")
