"""The table of primitives, and the sources that are written from it."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import samebits as sb
from elementwise_inputs import OPERATIONS, typed_operations
from inputs import TYPES
from samebits import _core
from samebits._elementwise import apply

GENERATOR = runpy.run_path(str(Path(__file__).parents[3] / "scripts/generate_names.py"))


def test_the_generated_sources_are_up_to_date():
    stale = [path for path, text in GENERATOR["sources"]().items() if path.read_text() != text]
    assert stale == [], "run `make generate`"


def test_the_script_reads_the_table_as_the_compiler_does():
    rows = GENERATOR["read_table"]()
    read = [(row.group, row.name, len(row.inputs), row.is_public) for row in rows]
    assert read == [(row.group, row.name, row.inputs, row.is_public) for row in _core.primitives()]


def test_only_the_public_rows_are_named_and_judged():
    for row in _core.primitives():
        assert hasattr(sb, row.name) == row.is_public, row.name
        if not row.is_public:
            with pytest.raises(ValueError, match=row.name):
                sb.judge(row.name, np.ones(1), np.ones(1))


def test_a_row_takes_the_types_that_the_manual_gives():
    rows = [row for row in _core.primitives() if row.name in OPERATIONS]
    taken = [(row.name, dtype) for row in rows for dtype in TYPES if row.takes(dtype.name)]
    assert taken == typed_operations(OPERATIONS)


def test_an_unknown_name_is_refused():
    with pytest.raises(ValueError, match="no elementwise operation is named 'frobnicate'"):
        apply("frobnicate", (np.ones(1),), None, None)


@pytest.mark.parametrize("count", [1, 3])
def test_a_wrong_number_of_operands_is_refused(count):
    with pytest.raises(TypeError, match=f"less: expected 2 operands, got {count}"):
        apply("less", (np.ones(1),) * count, None, None)
