"""Prints docs/torch/covered.md from the table of overloads. Run it through `make coverage`."""

import textwrap
from collections import defaultdict

from samebits.torch._schemas import schema_of
from samebits.torch.lowering.table import TABLE, Entry, Fallback, Rule, always, never

HEAD = """\
# What is covered

These are the ATen operations that run inside [`reproducible()`](../torch.md), with their forms in
place, with `out=` and on lists (`_foreach_`). Views need no entry. A function that PyTorch composes
of these, such as `F.normalize` or `torch.quantile`, is covered too. A name's `_backward` operations
are left out.

`make coverage` writes this page from the table in `python/samebits/torch/lowering/`.
"""
TITLES = (
    "Computed by samebits, for real floating types",
    "Computed by samebits, for complex types too",
    "Computed by samebits, for float32 and float64",
    "Split by samebits into the other operations",
    "Left to PyTorch, being exact",
    "Left to PyTorch for integers alone",
)


def title_of(entry: Entry) -> str:
    if isinstance(entry.lowering, Rule):
        types = entry.lowering.types
        return TITLES[1 if "complex64" in types else 0 if "bfloat16" in types else 2]
    if isinstance(entry.lowering, Fallback) or entry.is_exact is always:
        return TITLES[4]
    return TITLES[5 if entry.lowering is None and entry.is_exact is not never else 3]


def page() -> str:
    groups: dict[str, set[str]] = defaultdict(set)
    for func, entry in TABLE.items():
        name = schema_of(func).stem
        is_listed = not name.startswith("_foreach_") and "backward" not in name
        if func.namespace == "aten" and is_listed:
            groups[title_of(entry)].add(name)
    lists = (", ".join(f"`{name}`" for name in sorted(groups[title])) for title in TITLES)
    sections = (
        f"\n## {title}\n\n{textwrap.fill(text, 100)}\n"
        for title, text in zip(TITLES, lists, strict=True)
    )
    return HEAD + "".join(sections)


if __name__ == "__main__":
    print(page(), end="")
