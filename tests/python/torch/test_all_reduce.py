"""all_reduce in real Gloo groups of one to four processes, on the loopback interface."""

import itertools

import numpy as np
import pytest

import gloo_rank
import oracle
from gloo_rank import GROUPS, RANKS
from inputs import TYPES
from terms import hard, varied

FLOAT32 = np.dtype(np.float32)
EVERYONE = GROUPS[-1]


def sums():
    """The ranks, their tensors along the first axis, and the options."""
    for members, dtype in itertools.product(GROUPS, TYPES):
        terms = hard(dtype, (len(members), 61), axis=0)
        for op in ("sum",) if dtype.kind in "biu" else ("sum", "mean"):
            yield f"{op} of {dtype} on {members}", (members, terms, {"op": op})
    for shape in [(), (0,), (1,), (3,), (5,), (4, 0), (3, 4, 5), (20_001,)]:
        yield f"shape {shape}", (EVERYONE, varied(FLOAT32, (RANKS, *shape)), {})
    for members, length in itertools.product(GROUPS, (25, 130)):
        terms = varied(FLOAT32, (len(members), length))
        yield f"{length} in pieces on {members}", (members, terms, {"slice_bytes": 16})
    terms = hard(FLOAT32, (RANKS, 6, 9), axis=0)
    for order in [(3, 2, 1, 0), (1, 3, 0, 2)]:
        yield f"order {order}", (EVERYONE, terms[list(order)], {})
    for layout in ("transposed", "every other", "parameter"):
        yield layout, (EVERYONE, terms, {"layout": layout})
    yield "lone strided element", (EVERYONE, varied(FLOAT32, (RANKS, 1)), {"layout": "every other"})
    complex_terms = varied(np.dtype(np.complex64), (RANKS, 7))
    yield "conjugate", (EVERYONE, complex_terms, {"layout": "conjugate"})
    for op in ("SUM", "AVG"):
        yield f"ReduceOp.{op}", (EVERYONE, terms, {"op": op})
    for one in (terms, varied(np.dtype(np.int16), (RANKS, 7))):
        yield f"{one.dtype} inside reproducible", (EVERYONE, one, {"inside": True})


def with_odd_rank(**odd):
    return [{"terms": np.ones((2, 3), FLOAT32), **(odd if rank == 2 else {})} for rank in EVERYONE]


SUMS = dict(sums())
DISAGREEING = "rank 0 asks for the sum of float32[2, 3]; rank 2 asks for the "
REFUSED = {
    "size": (with_odd_rank(terms=np.ones(7, FLOAT32)), DISAGREEING + "sum of float32[7]"),
    "shape": (with_odd_rank(terms=np.ones((3, 2), FLOAT32)), DISAGREEING + "sum of float32[3, 2]"),
    "type": (with_odd_rank(terms=np.ones((2, 3), np.int32)), DISAGREEING + "sum of int32[2, 3]"),
    "op": (with_odd_rank(op="mean"), DISAGREEING + "mean of"),
    "one bad op": (with_odd_rank(op="max"), DISAGREEING + "max of"),
    "one sparse": (with_odd_rank(layout="sparse"), DISAGREEING + "sum of sparse"),
    "one masked": (with_odd_rank(layout="masked"), DISAGREEING + "sum of MaskedTensor"),
    "one expanded": (with_odd_rank(layout="expanded"), DISAGREEING + "sum of expanded"),
    "expanded": ([{"terms": np.ones(2), "layout": "expanded"}] * RANKS, "no room"),
    "one list": (with_odd_rank(layout="list"), DISAGREEING + "sum of list"),
    "bad op": ([{"terms": np.ones(2), "op": "MAX"}] * RANKS, "op must be 'sum' or 'mean'"),
    "sparse": ([{"terms": np.ones(2), "layout": "sparse"}] * RANKS, "expected a dense tensor"),
    "integer mean": ([{"terms": np.ones(2, int), "op": "mean"}] * RANKS, "cannot hold a mean"),
}
TRAINING = {
    f"training on {members}, inside={inside}": (members, inside)
    for members, inside in itertools.product(GROUPS[2:], (False, True))
}


def jobs():
    # The refusals go first, so the sums also show that a group outlives them.
    for name, (calls, _) in REFUSED.items():
        yield name, (gloo_rank.reduce, EVERYONE, calls)
    for name, (members, terms, options) in SUMS.items():
        yield (
            name,
            (gloo_rank.reduce, members, [{"terms": np.asarray(x), **options} for x in terms]),
        )
    for name, (members, inside) in TRAINING.items():
        calls = [{"batch": varied(FLOAT32, (2, 4, 5), rank), "inside": inside} for rank in members]
        yield name, (gloo_rank.gradients, members, calls)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """For each rank, by job."""
    return gloo_rank.run(jobs(), tmp_path_factory.mktemp("gloo"))


@pytest.mark.parametrize("name", SUMS)
def test_every_rank_gets_the_exact_result(outcomes, name):
    members, terms, options = SUMS[name]
    reduce = oracle.mean if options.get("op") in ("mean", "AVG") else oracle.sum
    want = reduce(terms, 0).astype(terms.dtype)
    for rank in members:
        got, error = outcomes[rank][name]
        assert error is None
        oracle.assert_same_bits(got, want)


@pytest.mark.parametrize("name", REFUSED)
def test_every_rank_gets_the_error_and_keeps_its_tensor(outcomes, name):
    for rank in EVERYONE:
        kept, error = outcomes[rank][name]
        assert REFUSED[name][1] in str(error)
        assert kept is None or np.all(kept == 1)


@pytest.mark.parametrize("name", TRAINING)
def test_the_hook_leaves_the_exact_mean_of_the_gradients(outcomes, name):
    members, _ = TRAINING[name]
    for step in zip(*(outcomes[rank][name] for rank in members), strict=True):
        want = oracle.mean(np.stack([own for own, _ in step]), 0)
        assert np.any(want != step[0][0])
        for _, got in step:
            oracle.assert_same_bits(got, want)
