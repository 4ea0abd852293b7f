"""The judge on sorts, on selections from them, and on running extremes."""

import numpy as np
import pytest
import torch

import samebits as sb
from inputs import REALS
from verdicts import INF, NAN, assert_fails, assert_passes, f32, normal, printed

LIBRARY_RULES = ["any", "torch", "numpy", "onnx"]
ROW = f32([3, 1, 3, 7, 1, 5])


def tied(dtype=np.float32, shape=(6, 40)):
    return np.random.default_rng(0).integers(0, 5, shape).astype(dtype)


def shuffled_order(x, axis=-1, descending=False):
    """A sort's indices, with equal elements in a random order."""
    keys = x.astype(np.float64)
    chance = np.random.default_rng(1).random(x.shape)
    return np.lexsort((chance, -keys if descending else keys), axis=axis)


def with_values(x, indices, axis=-1):
    return np.take_along_axis(x, indices, axis), indices


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("descending", [False, True])
def test_any_order_of_equals_is_valid(dtype, axis, descending):
    x = tied(dtype)
    order = shuffled_order(x, axis, descending)
    moved = int((order != sb.argsort(x, axis, descending=descending)).sum())
    for op, outputs in ("argsort", order), ("sort", with_values(x, order, axis)):
        for rules in LIBRARY_RULES:
            report = sb.judge(op, x, outputs, axis=axis, descending=descending, rules=rules)
            assert_passes(report, "valid")
            assert report.counts["valid"] == moved


@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize("rules", [*LIBRARY_RULES, "samebits"])
def test_ties_of_topk_bind_only_where_they_are_promised(rules, largest):
    x = tied()
    theirs = with_values(x, shuffled_order(x, descending=largest)[:, :11])
    report = sb.judge("topk", x, theirs, k=11, largest=largest, rules=rules)
    if rules in ("onnx", "samebits"):
        assert_fails(report, "wrong", "tie_rule")
    else:
        assert_passes(report, "valid")
    ours = sb.topk(x, 11, largest=largest)
    assert_passes(sb.judge("topk", x, ours, k=11, largest=largest, rules=rules), "identical")


@pytest.mark.parametrize("rules", LIBRARY_RULES)
def test_stable_binds_under_all_rules(rules):
    x = tied()
    order = shuffled_order(x)
    stable = np.argsort(x, kind="stable")
    assert_passes(sb.judge("argsort", x, stable, stable=True, rules=rules), "identical")
    assert_fails(sb.judge("argsort", x, order, stable=True, rules=rules), "wrong", "tie_rule")
    assert_passes(sb.judge("argsort", x, order, stable=False, rules=rules), "valid")
    smallest = sb.judge("topk", x, (None, order[:, :9]), k=9, largest=False, stable=True)
    assert_fails(smallest, "wrong", "tie_rule")


def test_a_reversed_stable_sort_is_not_a_stable_descending_one():
    order = np.argsort(ROW, kind="stable")[::-1]
    assert_passes(sb.judge("argsort", ROW, order, descending=True), "valid")
    assert_fails(sb.judge("argsort", ROW, order, descending=True, stable=True), "wrong", "tie_rule")


TORCH_CALLS = {
    "sort": (torch.sort, {}),
    "topk": (torch.topk, {"k": 13}),
    "kthvalue": (torch.kthvalue, {"k": 13}),
    "median_low": (torch.median, {}),
    "cummax": (torch.cummax, {}),
    "cummin": (torch.cummin, {}),
}


@pytest.mark.parametrize("op", TORCH_CALLS)
@pytest.mark.parametrize("axis", [0, 1])
def test_pytorch_passes_under_its_own_rules(op, axis):
    values = f32([-INF, -1, -0.0, 0, 1, 1, 2, INF])
    x = np.random.default_rng(2).choice(values, (40, 50))
    x[::7, ::9] = NAN
    function, arguments = TORCH_CALLS[op]
    theirs = function(torch.tensor(x), **arguments, dim=axis)
    assert_passes(sb.judge(op, x, theirs, axis=axis, rules="torch", **arguments))


def test_zeros_and_nans_may_change_places():
    x = f32([0, NAN, -0.0, NAN, -1])
    assert_passes(sb.judge("sort", x, [-1, -0.0, 0, NAN, NAN]), "valid")
    assert_passes(sb.judge("argsort", x, [4, 2, 0, 3, 1]), "valid")
    assert_fails(sb.judge("sort", x, [NAN, NAN, -1, 0, -0.0]), "wrong", "nan_dropped")


@pytest.mark.parametrize("rules", LIBRARY_RULES)
@pytest.mark.parametrize("op", ["argsort", "sort", "topk"])
def test_a_repeated_index_is_wrong_though_its_value_fits(op, rules):
    x = tied()
    order = np.argsort(x, kind="stable")
    order[3, 1] = order[3, 0]
    theirs = order if op == "argsort" else with_values(x, order)
    arguments = {"k": 40, "largest": False} if op == "topk" else {}
    report = sb.judge(op, x, theirs, rules=rules, **arguments)
    assert_fails(report, "wrong", "duplicate_index")
    assert (report.counts["wrong"], report.findings[0].position) == (1, (3, 1))


@pytest.mark.parametrize(
    ("op", "values", "indices", "arguments"),
    [
        ("sort", [1, 1, 3, 3, 5, 7], [1, 4, 0, 2, 3, 5], {}),
        ("topk", [7, 5], [5, 3], {"k": 2}),
        ("topk", [7, 5], [5, 3], {"k": 2, "sorted": False}),
        ("kthvalue", 5, 1, {"k": 5}),
        ("median_low", 3, 3, {}),
        ("cummax", [3, 3, 3, 7, 7, 7], [0, 0, 2, 3, 4, 3], {}),
    ],
)
def test_indices_that_miss_their_values(op, values, indices, arguments):
    assert_passes(sb.judge(op, ROW, (values, None), **arguments), "identical")
    assert_fails(sb.judge(op, ROW, (values, indices), **arguments), "wrong", "index_value_mismatch")


@pytest.mark.parametrize("index", [-1, 6, 2**31 - 1, -(2**63)])
@pytest.mark.parametrize(
    ("op", "arguments"),
    [("sort", {}), ("topk", {"k": 3}), ("kthvalue", {"k": 2}), ("median_low", {}), ("cummin", {})],
)
def test_an_index_outside_the_row(op, arguments, index):
    ours = sb.argsort(ROW) if op == "sort" else getattr(sb, op)(ROW, **arguments).indices
    ours.flat[0] = index
    assert_fails(sb.judge(op, ROW, (None, ours), **arguments), "wrong", "index_out_of_range")


@pytest.mark.parametrize(
    ("op", "values", "arguments"),
    [
        ("sort", [1, 1, 3, 4, 5, 7], {}),
        ("topk", [7, 6], {"k": 2}),
        ("topk", [6, 7], {"k": 2, "sorted": False}),
        ("kthvalue", 4, {"k": 5}),
        ("median_low", 3.5, {}),
        ("cummax", [3, 3, 3, 7, 7, 8], {}),
    ],
)
def test_a_value_that_is_not_in_the_input(op, values, arguments):
    report = sb.judge(op, ROW, values, **arguments)
    assert_fails(report, "wrong")
    assert report.counts["wrong"] == 1
    assert "is not in the input" in report.findings[0].detail


def test_values_must_occur_as_often_as_in_the_input():
    assert_fails(sb.judge("sort", ROW, [1, 3, 3, 3, 5, 7]), "wrong")
    assert_fails(sb.judge("topk", ROW, [7, 7], k=2, sorted=False), "wrong")


def test_the_wrong_direction_is_wrong():
    assert_fails(sb.judge("sort", ROW, np.sort(ROW), descending=True), "wrong")
    assert_fails(sb.judge("topk", ROW, [1, 1], k=2), "wrong")


def test_sorted_false_frees_the_order_but_not_the_choice():
    x = normal((5, 200))
    indices = np.sort(np.argsort(x)[:, -20:])
    for theirs in with_values(x, indices), (None, indices), with_values(x, indices)[0]:
        assert_fails(sb.judge("topk", x, theirs, k=20), "wrong")
        for rules in LIBRARY_RULES:
            assert_passes(sb.judge("topk", x, theirs, k=20, sorted=False, rules=rules), "valid")
    indices[2, 7] = np.argsort(x[2])[-21]
    report = sb.judge("topk", x, with_values(x, indices), k=20, sorted=False)
    assert_fails(report, "wrong")
    assert (report.counts["wrong"], report.findings[0].position) == (1, (2, 7))


def test_an_unsorted_topk_may_take_any_of_the_ties_at_its_edge():
    theirs = None, [2, 5, 3]
    assert_passes(sb.judge("topk", ROW, theirs, k=3, sorted=False), "valid")
    assert_fails(sb.judge("topk", ROW, theirs, k=3, sorted=False, stable=True), "wrong", "tie_rule")
    assert_fails(sb.judge("topk", ROW, (None, [0, 2, 3]), k=3, sorted=False), "wrong")


@pytest.mark.parametrize("k", range(1, 7))
def test_kthvalue_passes_exactly_the_places_of_the_kth_value(k):
    ours = np.argsort(ROW, kind="stable")[k - 1]
    for index, value in enumerate(ROW):
        due = "identical" if index == ours else "valid" if value == ROW[ours] else "wrong"
        assert sb.judge("kthvalue", ROW, (value, index), k=k, rules="torch").verdict == due


def test_median_low_is_the_lower_middle_element():
    x = f32([[4, 1, 3, 2], [6, 6, 6, 9]])
    assert_passes(sb.judge("median_low", x, ([2, 6], [3, 1])), "identical")
    assert_passes(sb.judge("median_low", x, ([[2], [6]], [[3], [0]]), keepdims=True), "valid")
    assert_fails(sb.judge("median_low", x, [3, 6]), "wrong")
    assert_fails(sb.judge("median_low", x, np.median(x, axis=1)), "wrong")


def test_the_median_of_a_row_with_nan_is_nan():
    x = f32([1, NAN, 2, 3, NAN])
    assert_passes(sb.judge("median_low", x, (NAN, 1)), "identical")
    assert_passes(sb.judge("median_low", x, (NAN, 4)), "valid")
    assert_fails(sb.judge("median_low", x, np.nanmedian(x)), "wrong", "nan_dropped")


@pytest.mark.parametrize(("op", "x"), [("cummax", ROW), ("cummin", -ROW)])
def test_a_running_extreme_may_name_any_occurrence_so_far(op, x):
    def judged(indices, **arguments):
        return sb.judge(op, x, with_values(x, np.array(indices)), **arguments)

    assert_passes(judged([0, 0, 2, 3, 3, 3]), "identical")
    assert_passes(judged([0, 0, 0, 3, 3, 3]), "valid")
    assert_fails(judged([0, 0, 0, 3, 3, 3], rules="samebits"), "wrong", "tie_rule")
    from_the_future = judged([0, 2, 2, 3, 3, 3])
    assert_fails(from_the_future, "wrong")
    assert from_the_future.findings[0].position == (1,)
    assert judged([0, 0, 2, 3, 3, 5]).counts["wrong"] == 1


def test_a_running_maximum_that_starts_from_zero():
    x = normal((20, 30)) - 1
    theirs = np.maximum.accumulate(np.maximum(x, 0), axis=1)
    assert_fails(sb.judge("cummax", x, theirs), "wrong", "start_value")


def test_indices_into_the_whole_array():
    x = normal((8, 50))
    flat = np.argsort(x) + 50 * np.arange(8)[:, None]
    assert_fails(sb.judge("argsort", x, flat), "wrong", "index_offset")


def test_a_sort_of_keys_cut_to_half_precision():
    x = normal((4, 2000))
    order = np.argsort(x.astype(np.float16), kind="stable")
    assert_fails(sb.judge("argsort", x, order), "wrong", "narrow_operands")
    assert_passes(sb.judge("argsort", x, order, operands="float16"))


def test_a_topk_that_misses_the_tail():
    x = normal((50, 70))
    theirs = with_values(x, np.argsort(-x[:, :64])[:, :5])
    assert_fails(sb.judge("topk", x, theirs, k=5), "wrong", "tail_skipped")


def test_elements_that_print_alike_may_come_in_either_order(tmp_path):
    x = f32([0.50004, 0.50001, 0.25])
    text = printed(tmp_path, x, "%.4f")
    assert_passes(sb.judge("argsort", text, np.argsort(x), stable=True), "valid")
    assert_passes(sb.judge("sort", x, printed(tmp_path, np.sort(x), "%.4f")), "identical")
    assert_fails(sb.judge("argsort", text, [0, 2, 1]), "wrong")


def test_empty_results():
    nothing = np.empty((3, 0), np.float32)
    no_indices = np.empty((3, 0), np.int64)
    for report in (
        sb.judge("sort", nothing, nothing),
        sb.judge("argsort", nothing, no_indices),
        sb.judge("cummax", nothing, (nothing, no_indices)),
        sb.judge("topk", normal((3, 4)), (nothing, no_indices), k=0),
    ):
        assert (report.verdict, sum(report.counts.values())) == ("identical", 0)


@pytest.mark.parametrize(
    ("op", "outputs", "arguments", "error", "words"),
    [
        ("topk", [7], {}, ValueError, "needs k"),
        ("topk", [7], {"k": 7}, ValueError, "7"),
        ("topk", [7], {"k": 2}, ValueError, "shape"),
        ("kthvalue", 1, {"k": 0}, ValueError, "0"),
        ("sort", ROW, {"sorted": False}, ValueError, "sorted"),
        ("cummax", ROW, {"stable": True}, ValueError, "stable"),
        ("sort", ROW, {"axis": 1}, IndexError, "axis"),
        ("sort", ROW.astype(np.float64), {}, TypeError, "float64"),
        ("argsort", ROW, {}, TypeError, "integer"),
    ],
)
def test_errors(op, outputs, arguments, error, words):
    with pytest.raises(error, match=words):
        sb.judge(op, ROW, outputs, **arguments)
