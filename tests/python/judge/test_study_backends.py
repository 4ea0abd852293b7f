"""The study's own back ends and criteria, checked without the judge."""

from dataclasses import replace

import numpy as np
import pytest

from study import faults, honest, honest_cases, library_faults, reference
from study import operations as ops
from study.__main__ import main
from study.case import seeded
from study.formats import is_integer, limits, widened
from study.libraries import LIBRARIES
from study.problems import Problem, Scope, draw
from study.significance import errors, is_beyond_rounding

NAN, INF = np.nan, np.inf


@pytest.mark.parametrize("op", ops.ALL)
def test_honest_orders_agree_with_our_own_results(op):
    scope = Scope(distributions=("normal", "positive", "ties"), shortest=2, largest=300)
    for number in range(4):
        problem = draw(op, scope, seeded(op, number))
        ours = reference.ours(problem)
        for order in honest.ORDERS:
            outputs = problem.solved_by(honest.backend(order))
            assert [(y.dtype, y.shape) for y in outputs] == [(y.dtype, y.shape) for y in ours]
            if op in (*ops.ACCUMULATING, *ops.TRANSFORMS) and not is_integer(ours[0].dtype):
                scale = np.abs(widened(ours[0])).max() + np.abs(widened(problem.x)).max()
                with np.errstate(invalid="ignore"):
                    worst = errors(outputs[0], ours[0]).max()
                assert not worst > 100 * float(limits(ours[0].dtype).eps) * scale, (order, problem)
            else:
                assert not is_beyond_rounding(problem, outputs), (order, str(problem))


@pytest.mark.parametrize(
    ("cause", "label", "op", "x", "arguments", "wrong"),
    [
        ("index_out_of_range", "starts at 2147483647", "argmax", [-INF] * 3, {}, 2**31 - 1),
        ("duplicate_index", "first equal element", "topk", [4, 4, 1], {"k": 2}, [0, 0]),
        ("index_value_mismatch", "first of its vector of 4", "mode", [3, 8, 8], {}, 0),
        ("index_offset", "from the array", "argmax", [[1, 9], [9, 1]], {"axis": 1}, [1, 2]),
        ("tie_rule", "last of the equals", "argmax", [5, 5], {}, 1),
        ("start_value", "from 0", "max", [-7, -3, -9], {}, 0),
        ("nan_dropped", "skipped", "cummax", [2, NAN, 7, 1], {}, [0, 0, 2, 2]),
        ("tail_skipped", "blocks of 4", "argmax", [1, 2, 3, 4, 9], {}, 3),
        ("terms_skipped", "a block of 4, everywhere", "sum", [1, 2, 3, 4, 50], {}, 50),
        ("start_value", "zeros pad to 8", "softmax", [0, 0], {}, [0.125, 0.125]),
        ("intermediate_overflow", "no maximum subtracted", "softmax", [99, 0], {}, [NAN, 0]),
        ("fast_maths", "exp", "exp", [12.7], {}, [327747.5625]),
        ("narrow_accumulator", "float16, left to right", "sum", [1] * 3000, {}, 2048),
        ("narrow_operands", "tf32", "sum", [2049.25], {}, 2050),
        ("flush_to_zero", "read", "argmax", [0, 3e-41], {}, 0),
        ("intermediate_overflow", "a ratio of large numbers", "tanh", [60], {}, [NAN]),
        ("cancellation", "left to right", "var", [10000, 10001, 10002], {}, 0),
        ("rounding_mode", "conversions truncate", "astype", [1003], {"dtype": "bfloat16"}, [1000]),
        ("wrong_scale", "the other correction", "var", [1, 3], {}, 2),
        ("conjugated", "pairwise", "fft", [0, 1], {"n": 4}, [1, 1j, -1, -1j]),
        ("unwritten_output", "all, zeros", "exp", [1, 2], {}, [0, 0]),
        ("bit_flip", "sign bit", "abs", [3], {}, [-3]),
        (
            "strides_ignored",
            "written to a column-major output",
            "negative",
            [[1, 2, 3], [4, 5, 6]],
            {},
            [[-1, -3, -5], [-2, -4, -6]],
        ),
    ],
)
def test_a_fault_gives_the_result_that_its_mechanism_implies(cause, label, op, x, arguments, wrong):
    variant = [each.label for each in faults.FAULTS[cause]].index(label)
    problem = Problem(op, (np.float32(x),), arguments)
    outputs = problem.solved_by(faults.backend(cause, variant))
    np.testing.assert_allclose(widened(outputs[-1]).astype(complex), wrong, atol=1e-7)
    assert is_beyond_rounding(problem, outputs, "torch")


def test_float64_read_as_complex64_gives_the_reported_sums():
    a = np.float64([[1, 2], [3, 4]])
    total = faults.backend("dtype_reinterpreted")["add"](a, 2 * a)
    assert total.tolist() == [[384, 768], [1024, 1536]]


def test_a_skipped_term_that_hides_in_rounding_does_not_count():
    skipping = faults.backend("tail_skipped")
    for n, counts in [(5, True), (100_001, False)]:
        problem = Problem("sum", (np.full(n, 0.1, np.float32),), {})
        assert is_beyond_rounding(problem, problem.solved_by(skipping)) == counts


def test_no_library_fault_is_confirmed_in_an_honest_result():
    """Otherwise the table of those faults could excuse a false alarm."""
    for number in range(60):
        case = honest_cases.make("blocked", number)
        for library in LIBRARIES:
            assert not library_faults.confirmed_in(replace(case, source=library)), str(case)


def test_the_command_prints_rates_and_one_case(capsys):
    main(["--kinds", "index_overflow", "--failures"])
    assert "| `index_overflow` | 50 | 50 (100.0%) |" in capsys.readouterr().out
    main(["--case", "index_overflow-3"])
    assert "Cause index_overflow" in capsys.readouterr().out
