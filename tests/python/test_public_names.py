"""The names without an underscore are exactly those that the contract lists."""

import pkgutil
import re
from collections import defaultdict
from inspect import isclass, ismodule
from pathlib import Path

import pytest

import samebits as sb

CONTRACT = Path(__file__).resolve().parents[2] / "docs/contract.md"
MATHS = CONTRACT.parent / "recipes/maths.md"
PRIVATE_MODULES = {"sb": {"check", "cli"}, "sb.torch": {"lowering"}}


def stated_names():
    section = CONTRACT.read_text().partition("### Python names")[2]
    names = defaultdict(set)
    for owners, listed in re.findall(r"(?m)^\| (`sb.*) \| `(.*)` \|$", section):
        for owner in re.findall(r"`(sb[\w.]*)`", owners):
            names[owner].update(listed.split())
    special_values = MATHS.read_text().partition("## Special values")[2].partition("\n## ")[0]
    for functions in re.findall(r"(?m)^\| (`[^|]*)", special_values):
        names["sb"].update(re.findall(r"`(\w+)`", functions))
    return dict(names)


def named(path):
    return eval(path, {"sb": sb})


def public_names(owner):
    if ismodule(owner):
        files = pkgutil.iter_modules(getattr(owner, "__path__", []))
        names = {*dir(owner), *(file.name for file in files)}
    else:
        inherited = {name for base in owner.__bases__ for name in dir(base)}
        names = {*dir(owner), *getattr(owner, "__annotations__", ())} - inherited
    return {name for name in names if name == "__version__" or not name.startswith("_")}


STATED = stated_names()


@pytest.mark.parametrize("path", STATED)
def test_the_names_are_those_stated(path):
    assert public_names(named(path)) - PRIVATE_MODULES.get(path, set()) == STATED[path]


@pytest.mark.parametrize("path", [path for path in STATED if ismodule(named(path))])
def test_a_star_import_gives_them_all_but_the_frameworks_adapters(path):
    assert set(named(path).__all__) == STATED[path] - {"dask", "torch"}


def test_every_function_and_class_has_a_docstring_for_the_api_pages():
    modules = [path for path in STATED if ismodule(named(path))]
    members = {f"{path}.{name}" for path in modules for name in STATED[path]}
    definitions = {path: named(path) for path in members if callable(named(path))}
    # Without one, a named tuple or a dataclass gets its own signature in that place.
    missing = [
        path
        for path, x in definitions.items()
        if not x.__doc__ or (isclass(x) and x.__doc__.startswith(f"{x.__name__}("))
    ]
    assert missing == []


def test_the_api_page_of_classes_lists_them_all():
    page = (CONTRACT.parent / "api/classes.md").read_text()
    listed = re.findall(r"(?m)^(?:::: samebits\.| +- )(\w+)$", page)
    assert set(listed) == {name for name in STATED["sb"] if isclass(getattr(sb, name))}


def test_every_module_and_class_with_names_has_a_row():
    paths = [f"{owner}.{name}" for owner in STATED for name in STATED[owner]]
    members = {path: named(path) for path in paths if ismodule(named(path.rpartition(".")[0]))}
    owners = {
        path for path, x in members.items() if (ismodule(x) or isclass(x)) and public_names(x)
    }
    assert {"sb", *owners} == set(STATED)
