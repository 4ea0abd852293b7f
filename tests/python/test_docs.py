"""The manual's examples give the results that they show, and what it points to exists.

What happens to a fenced block depends on its language:
  pycon    runs as a doctest, with `np` and `sb` imported except in the README and the guide
  console  runs in a shell; "..." in the output shown stands for any text
  python   runs, so that later blocks can call what it defines; with title="NAME" after the
           language, it is saved as that file instead
  cpp      must be part of the example that the install check builds
The blocks of a page share one namespace and one empty working folder.
"""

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
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
HEADS = {
    "api": ROOT / "docs/api.md",
    "docs": README,
    "guide": README,
    "judge": ROOT / "docs/judge.md",
    "recipes": ROOT / "docs/contract.md",
    "torch": ROOT / "docs/torch.md",
}
CPP_EXAMPLE = ROOT / "examples/cpp/main.cpp"
FENCE = re.compile(r'^( *)```(\w*)(?: title="([^"]+)")?\n(.*?)^\1```$', re.MULTILINE | re.DOTALL)
CHECKED = {"console", "cpp", "pycon", "python"}
SHOWS_NO_RESULT = {"", "cmake", "sh", "text"}
SOURCE_PATH = re.compile(r"(?<![\w/.-])(?:bench|examples|include|python|scripts|src|tests)/[\w/.]*")

each_page = pytest.mark.parametrize(
    "page", [README, *MANUAL], ids=lambda page: str(page.relative_to(ROOT))
)


class Block(NamedTuple):
    language: str
    text: str
    line: int
    file: str | None


def blocks_of(text):
    for match in FENCE.finditer(text):
        indent, language, file, body = match.groups()
        line = text.count("\n", 0, match.start()) + 1
        yield Block(language, re.sub(f"(?m)^{indent}", "", body), line, file)


class Session:
    """Runs the blocks of one page. Each checked language has a method of its name."""

    def __init__(self, page):
        self.page = page
        stands_alone = page == README or page.parent.name == "guide"
        self.names = {} if stands_alone else {"np": np, "sb": sb}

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
        # Without a buffer, output and errors come in the order that a terminal shows.
        package = str(Path(sb.__file__).parents[1])
        environment = {**os.environ, "PYTHONPATH": package, "PYTHONUNBUFFERED": "1"}
        for step in steps:
            command, shown = step.split("\n", 1)
            printed = subprocess.run(
                ["bash", "-c", functions + command],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ).stdout
            matches = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
            assert matches, f"{command} printed:\n{printed}"

    def python(self, block):
        if block.file:
            Path(block.file).write_text(block.text)
        else:
            exec(compile(block.text, str(self.page), "exec"), self.names)

    def cpp(self, block):
        sources = [CPP_EXAMPLE, *(ROOT / path for path in SOURCE_PATH.findall(prose_of(self.page)))]
        compiled = "".join(
            path.read_text() for path in sources if path.suffix == ".cpp" and path.is_file()
        )
        assert " ".join(block.text.split()) in " ".join(compiled.split())


def prose_of(page):
    return FENCE.sub("", page.read_text())


def links_of(page):
    return re.findall(r'(?:\]\(| src=")([^)"\s]+)', re.sub(r"`[^`]*`", "", prose_of(page)))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def missing_sources(text):
    """Capitals stand for any name, as in src/ops/FAMILY."""
    patterns = [re.sub(r"[A-Z]{2,}", "*", path.rstrip("./")) for path in SOURCE_PATH.findall(text)]
    return [pattern for pattern in patterns if not any(ROOT.glob(pattern))]


@each_page
def test_examples(page, tmp_path, monkeypatch):
    assert "```" not in prose_of(page), "a block is not closed, or has an odd opening line"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    session = Session(page)
    for block in blocks_of(page.read_text()):
        session.run(block)


@each_page
def test_links_resolve(page):
    local = [link for link in links_of(page) if "://" not in link]
    assert [link for link in local if not resolves(page, link)] == []


@each_page
def test_source_paths_exist(page):
    assert missing_sources(page.read_text()) == []


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_page_is_listed(page):
    """By the page that heads its folder."""
    head = HEADS[page.parent.name]
    assert page.relative_to(head.parent).as_posix() in links_of(head)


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
    assert resolves(README, "docs/recipes/sums.md#byte-format")
    assert not resolves(README, "docs/recipes/sums.md#no-such-heading")
    assert not resolves(README, "docs/no-such-page.md")
    assert missing_sources("`src/ops/FAMILY/` and `src/no_such.h`.") == ["src/no_such.h"]
