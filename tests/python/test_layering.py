"""Each part of the product depends only on the parts below it."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "src"
PACKAGE = ROOT / "python" / "samebits"

# From the bottom up. The case list comes last because it calls every family.
CPP_LAYERS = ["core", "numeric", "cpu", "device", "ops", "graph", "nn", "judge", "cases"]
# The library is every module that is not named here.
PYTHON_LAYERS = ["library", "dask", "torch", "check", "cli", "__main__"]


def includes():
    """Pairs of a file and a private header, both relative to src/."""
    for file in SOURCES.rglob("*.*"):
        for header in re.findall(
            r'^#include "(?!samebits/|hwy/|generated")(.*)"', file.read_text(), re.M
        ):
            # A family's cases lie beside its code, but belong to the case list.
            if not (file.stem.endswith("cases") and header.startswith("cases/")):
                yield file.relative_to(SOURCES), Path(header)


def imports():
    """Pairs of a file and a name that it imports, both relative to the package."""
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{file} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    package, _, name = (prefix + alias.name).partition(".")
                    if package == "samebits" and name:
                        yield file.relative_to(PACKAGE), Path(*name.split("."))


def cpp_height(path):
    return CPP_LAYERS.index(path.parts[0])


def python_height(path):
    name = path.parts[0].removesuffix(".py")
    return PYTHON_LAYERS.index(name if name in PYTHON_LAYERS else "library")


@pytest.mark.parametrize(("uses", "height"), [(includes, cpp_height), (imports, python_height)])
def test_no_layer_uses_a_higher_one(uses, height):
    rises = {(str(user), str(used)): height(used) - height(user) for user, used in uses()}
    assert min(rises.values()) < 0
    assert [pair for pair, rise in rises.items() if rise > 0] == []
