"""Honest results with one random wrong value, for which any cause is a guess."""

from dataclasses import replace

import numpy as np

from study import honest, reference
from study import operations as ops
from study.assembly import as_rows, default_axis
from study.case import Case, choose_operation, seeded
from study.distributions import EVERYDAY, choose
from study.formats import extreme, is_integer, widened
from study.problems import TYPES, Scope, draw
from study.significance import is_beyond_rounding

COUNTS = {"lone_result": 200, "one_of_many": 200}

EVIDENT = ("index_out_of_range", "duplicate_index", "index_value_mismatch", "tie_rule")
"""The causes that a result shows on its face."""

# A boolean has only one wrong value, so there is nothing random about it.
_SCOPE = Scope(
    types=tuple(name for name in TYPES if name != "bool"),
    distributions=("normal", *EVERYDAY),
    shortest=4,
    largest=512,
)
_WITH_ONE_RESULT = (*ops.EXTREMES, *ops.RANKS, "mode", *ops.REDUCTIONS, "matmul", *ops.ELEMENTWISE)


def _problem(rng, op, single):
    while True:
        problem = draw(op, _SCOPE, rng)
        if single and op in ops.ELEMENTWISE:
            inputs = (x.flat[:1] if isinstance(x, np.ndarray) else x for x in problem.inputs)
            problem = replace(problem, inputs=tuple(inputs))
        y = reference.ours(problem)[0]
        if y.dtype.kind != "b" and (y.size == 1 if single else y.size >= 8):
            return problem


def _random_value(rng, right):
    """Off by between a thousandth of the right value and ten times it."""
    change = choose(rng, [-1, 1]) * 10 ** rng.uniform(-3, 1)
    if is_integer(right.dtype):
        wrong = int(right) + int(np.copysign(1 + abs(change) * max(abs(int(right)), 10), change))
        low, high = (int(extreme(right.dtype, largest)) for largest in (False, True))
        return low + (wrong - low) % (high - low + 1)
    turn = np.exp(2j * np.pi * rng.random()) if right.dtype.kind == "c" else 1
    return widened(right) + change * turn * (np.abs(widened(right)) or 1)


def _pick_another(rng, problem, outputs, place):
    """A random element of the row, with its own value and index."""
    op, axis = problem.op, problem.arguments.get("axis", default_axis(problem.op))
    rows, row = as_rows(problem.x, axis)[0], place
    n = rows.shape[1]
    if op in (*ops.SORTS, *ops.RUNNING, "topk"):
        places = as_rows(np.arange(outputs[0].size).reshape(outputs[0].shape), axis)[0]
        ((row, column),) = np.argwhere(places == place)
        n = column + 1 if op in ops.RUNNING else n
    index = rng.integers(n)
    outputs[0].flat[place] = index if op.startswith("arg") else rows[row, index]
    if op in ops.PAIRS:
        outputs[1].flat[place] = index


def _is_one_bit_apart(a, b):
    return (
        np.unpackbits(np.frombuffer(a.tobytes(), "u1") ^ np.frombuffer(b.tobytes(), "u1")).sum()
        == 1
    )


@np.errstate(all="ignore")
def make(source, number):
    rng, single = seeded(source, number), source == "lone_result"
    op = choose_operation(rng, _WITH_ONE_RESULT if single else ops.ALL)
    while True:
        problem = _problem(rng, op, single)
        right = problem.solved_by(honest.backend(choose(rng, list(honest.ORDERS))))
        outputs, place = tuple(y.copy() for y in right), rng.integers(right[0].size)
        picks = op.startswith("arg") or (op in ops.PICKS and rng.random() < 0.5)
        if picks:
            _pick_another(rng, problem, outputs, place)
        else:
            outputs[0].flat[place] = _random_value(rng, right[0].flat[place])
        # Among right results, one wrong bit is just what a known fault produces.
        is_known = not single and _is_one_bit_apart(outputs[0], right[0])
        if not is_known and is_beyond_rounding(problem, outputs):
            variant = "another element" if picks else "a random value"
            return Case(source, number, problem, outputs, variant=variant)
