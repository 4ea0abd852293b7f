"""Results that a planted fault has moved beyond honest rounding."""

from dataclasses import replace

import numpy as np

from study import faults, reference
from study import operations as ops
from study.case import Case, choose_operation, seeded
from study.distributions import EVERYDAY, choose
from study.formats import COMPLEX, FLOATS, named
from study.problems import Problem, Scope, draw
from study.significance import is_beyond_rounding, places_beyond_rounding

COUNTS = dict.fromkeys(faults.FAULTS, 50)

_USUAL = Scope(distributions=("normal", *EVERYDAY), shortest=2, largest=2**17)

# Each narrows the draw to where the fault can show at all.
_SCOPES = {
    "index_out_of_range": {"distributions": ("masked", "nans", "special")},
    "duplicate_index": {"distributions": ("ties", "equal", *EVERYDAY)},
    "tie_rule": {"distributions": ("ties", "ties", "equal", "masked", "offset")},
    "start_value": {"distributions": ("negative", "positive", "masked", *EVERYDAY)},
    "nan_dropped": {"distributions": ("nans", "special"), "types": (*FLOATS * 2, *COMPLEX)},
    "tail_skipped": {"distributions": ("equal", *EVERYDAY)},
    "terms_skipped": {"distributions": ("equal", "normal", *EVERYDAY), "shortest": 8},
    "strides_ignored": {
        "layouts": ("fortran", "permuted", "stepped", "reversed"),
        "fewest_rows": 2,
    },
    "narrow_accumulator": {"distributions": ("equal", "huge", *EVERYDAY)},
    "narrow_operands": {"distributions": ("normal", "wide", "wide", *EVERYDAY)},
    "flush_to_zero": {"distributions": ("subnormal", "subnormal", "tiny", "special")},
    "intermediate_overflow": {"distributions": ("huge", "tiny", "wide", "subnormal", "offset")},
    "cancellation": {"distributions": ("offset", "offset", "equal")},
    # One result alone is neither a stretch of the output nor a lone element among sound ones.
    "unwritten_output": {"fewest_rows": 8, "shortest": 8, "largest": 2**13},
    "bit_flip": {"fewest_rows": 8, "shortest": 8, "largest": 2**13},
}


def _with_a_tie_rule(rng, problem):
    """The problem and rules under which its ties are not free."""
    op = problem.op
    if op == "mode":
        given = {"ties": choose(rng, ["smallest", "largest"]), "index": "last"}
    elif op in ("argmax", "argmin") and rng.random() < 0.3:
        given = {"ties": choose(rng, ["first", "last"])}
    elif op in ops.ARG_EXTREMES:
        return problem, choose(rng, ["torch", "numpy", "onnx"])
    else:
        return problem, "onnx" if op == "topk" else "samebits"
    return replace(problem, arguments=problem.arguments | given), "any"


def _operations(rng, planted, scope):
    """Each is tried a few times, or those in which the fault shows easily would crowd the rest."""
    offered = [op for op in planted if any(ops.accepts(op, named(name)) for name in scope.types)]
    for _ in range(100):
        yield from [choose_operation(rng, offered)] * 6


@np.errstate(over="ignore")
def _shows(cause, problem, outputs, rules):
    if cause != "intermediate_overflow":
        return is_beyond_rounding(problem, outputs, rules)
    # Where the result itself leaves the range, a step that does so is not this fault.
    in_range = np.isfinite(reference.most_exact(problem).astype(outputs[0].dtype))
    return (in_range & places_beyond_rounding(problem, outputs[0])).any()


def _past_32_bits(rng, index_type):
    """A broadcast column has billions of elements, and its answer follows from the column's."""
    op, dtype = choose(rng, ops.ARG_EXTREMES), named(choose(rng, (*FLOATS, "int8", "int64")))
    column = np.sort(rng.choice(100, (rng.integers(4, 40), 1), replace=False), axis=0)
    column = (column if "max" in op else -column).astype(dtype)
    width = int(np.iinfo(index_type).max * rng.uniform(1.01, 1.5)) // (len(column) - 1)
    problem = Problem(
        op, (np.broadcast_to(column, (len(column), width)),), {}, "rising", "broadcast"
    )
    right = [(len(column) - 1) * width, len(column) * width - 1][: 1 + (op in ops.FIRST_LAST)]
    return problem, tuple(np.array(index).astype(index_type).astype(np.int64) for index in right)


def make(cause, number):
    """Draws until the fault shows, so every variant has the same share of the cases."""
    rng, place = seeded(cause, number), number % len(faults.FAULTS[cause])
    variant, scope = faults.FAULTS[cause][place], replace(_USUAL, **_SCOPES.get(cause, {}))
    if cause == "index_overflow":
        return Case(cause, number, *_past_32_bits(rng, variant.label), variant=variant.label)
    scope = replace(scope, types=variant.types or scope.types)
    for op in _operations(rng, variant.ops, scope):
        problem, rules = draw(op, scope, rng), "any"
        if cause == "tie_rule":
            problem, rules = _with_a_tie_rule(rng, problem)
        outputs = problem.solved_by(faults.backend(cause, place))
        if outputs[0].size >= scope.fewest_rows and _shows(cause, problem, outputs, rules):
            return Case(cause, number, problem, outputs, rules, variant.label)
    raise AssertionError(f"{cause} [{variant.label}] moved no result")
