"""Writes the sources that spell out the rows of src/ops/table.h. Run it through `make generate`.

A header or a module made by macros or loops would hide its names from readers, editors and mypy.
"""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "Written by scripts/generate_names.py from src/ops/table.h."
COLUMNS = 100


class Row(NamedTuple):
    group: str
    operation: str
    name: str
    inputs: tuple[str, ...]
    is_public: bool
    summary: str


def read_table() -> list[Row]:
    text = (ROOT / "src/ops/table.h").read_text().replace("\\\n", "")
    rows = []
    for group, body in re.findall(r"(?m)^#define SB_(\w+)_TABLE\(ROW\)(.*)", text):
        for operation, name, count, members in re.findall(
            r'ROW\((\w+), +(\w+), +(\d), \(((?:"[^"]*"|[^")])*)\)\)', body
        ):
            summary = "".join(re.findall(r'\.summary = "([^"]*)"', members))
            is_public = not re.search(r"is_public = false|SB_PRIVATE", members)
            inputs = ("x", "y", "z")[: int(count)]
            rows.append(Row(group.lower(), operation, name, inputs, is_public, summary))
    return rows


def signature(row: Row, ending: str) -> str:
    operands = "".join(f"const Operand& {name}, " for name in row.inputs)
    start, options = f"Tensor {row.name}(", f"const ElementwiseOptions& options{ending}"
    if len(start + operands + options) <= COLUMNS:
        return start + operands + options
    return f"{start}{operands.rstrip()}\n{' ' * len(start)}{options}"


def includes(rows: list[Row]) -> str:
    lines = sorted(f'#include "ops/maths/functions/{row.name}.h"\n' for row in rows)
    return f"#pragma once\n\n// {NOTICE}\n\n{''.join(lines)}"


def declarations(rows: list[Row]) -> str:
    functions = "".join(f"/// {row.summary}.\n{signature(row, ' = {});')}\n\n" for row in rows)
    return (
        f'#pragma once\n\n// {NOTICE}\n\n#include "samebits/elementwise.hpp"\n\n'
        "// Correctly rounded, for the four real floating types: the exact value, rounded once.\n"
        f"namespace samebits {{\n\n{functions}}}  // namespace samebits\n"
    )


def definition(row: Row) -> str:
    operands = ", ".join(f"&{name}" for name in row.inputs)
    call = f"elementwise({row.operation}, std::array{{{operands}}}, options)"
    return f"{signature(row, ') {')}\n  return {call};\n}}\n\n"


def definitions(rows: list[Row]) -> str:
    return (
        f"// {NOTICE}\n\n"
        '#include "ops/elementwise/elementwise.hpp"\n#include "samebits/maths.hpp"\n\n'
        f"namespace samebits {{\n\n{''.join(map(definition, rows))}}}  // namespace samebits\n"
    )


def python_function(row: Row) -> str:
    operands = "".join(f"{name}: Array, " for name in row.inputs)
    summary = f"{row.summary}, correctly rounded." if row.group == "maths" else row.summary
    given = ", ".join(row.inputs) + ("," if len(row.inputs) == 1 else "")
    return f'''

def {row.name}({operands}*, out: Array = None, device: DeviceLike = None) -> Array:
    """{summary}"""
    return apply("{row.name}", ({given}), out, device)
'''


def python_module(rows: list[Row]) -> str:
    # Ruff wants log2 ahead of log10.
    rows_by_name = sorted(rows, key=lambda row: re.sub(r"\d+", lambda n: n[0].zfill(2), row.name))
    names = "".join(f'    "{row.name}",\n' for row in rows_by_name)
    return f'''"""Arithmetic and maths functions, element by element.

Shapes broadcast and types promote as in the array API.
`out` has exactly the result's type and shape, and may overlap the operands.
"""

# {NOTICE}

from samebits._arrays import Array, DeviceLike
from samebits._elementwise import apply

__all__ = [
{names}]
{"".join(map(python_function, rows))}'''


def sources() -> dict[Path, str]:
    rows = read_table()
    maths = [row for row in rows if row.group == "maths"]
    # astype takes a type as well, so it is written by hand.
    named = [row for row in rows if row.is_public and row.group != "conversion"]
    return {
        ROOT / "src/ops/maths/functions.h": includes(maths),
        ROOT / "include/samebits/maths.hpp": declarations([row for row in maths if row.is_public]),
        ROOT / "src/ops/elementwise/functions.cpp": definitions(named),
        ROOT / "python/samebits/_primitives.py": python_module(named),
    }


if __name__ == "__main__":
    for path, text in sources().items():
        path.write_text(text)
