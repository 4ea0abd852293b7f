"""GradientSum in real Gloo groups of one to four processes, on the loopback interface."""

import itertools

import numpy as np
import pytest

import gloo_rank
import oracle
from gloo_rank import GROUPS
from gradient_jobs import EXAMPLES, refused, summed, trained
from inputs import COMPLEX, FLOAT32, FLOATS
from terms import hard, varied

EVERYONE = GROUPS[-1]
MICRO_BATCHES = 11
SHAPES = [(3, 21), (), (0,), (50,)]
STEPS = 2


def micro_batches():
    """Of parameters of every type. Some lack a gradient at times, and the last one always."""
    stacks = [
        hard(dtype, (MICRO_BATCHES, *shape), axis=0, seed=seed)
        for seed, (shape, dtype) in enumerate(itertools.product(SHAPES, FLOATS + COMPLEX))
        if shape != (0,)
    ]
    stacks += [varied(FLOAT32, (MICRO_BATCHES, *shape)) for shape in SHAPES * 2]
    rows = [[np.asarray(stack[i]) for stack in stacks] for i in range(MICRO_BATCHES)]
    like = list(rows[0])
    for i, row in enumerate(rows):
        row[-1] = None
        row[-3] = row[-3] if i == 4 else None
        row[-4] = row[-4] if i % 3 else None
    return like, rows


LIKE, ROWS = micro_batches()


def dealings():
    """The ranks, the one that computes each micro-batch, and the options."""
    rng = np.random.default_rng(0)
    for members, mean in itertools.product(GROUPS, (False, True)):
        yield f"{members}, {mean=}", (members, rng.choice(members, MICRO_BATCHES), {"mean": mean})
    yield "all on one rank", (EVERYONE, [1] * MICRO_BATCHES, {"mean": True})
    for members in GROUPS[1:]:
        owners = np.sort(rng.choice(members[:2], MICRO_BATCHES))
        yield f"{members}, in pieces", (members, owners, {"slice_bytes": 8 * 13})
    yield "inside", (EVERYONE, rng.choice(EVERYONE, MICRO_BATCHES), {"device": "cpu:reference"})


DEALINGS = dict(dealings())
ONES = [np.ones((2, 3), FLOAT32), np.ones(4, FLOAT32)]
ON_THE_SECOND = "on parameter 1: rank 0 has float32[4]; rank 2 has "
REFUSED = {
    "size": ({"like": [ONES[0], np.ones(5, FLOAT32)]}, ON_THE_SECOND + "float32[5]"),
    "shape": ({"like": [ONES[0], np.ones((2, 2), FLOAT32)]}, ON_THE_SECOND + "float32[2, 2]"),
    "type": ({"like": [ONES[0], np.ones(4)]}, ON_THE_SECOND + "float64[4]"),
    "fewer": ({"like": ONES[:1]}, ON_THE_SECOND + "none"),
    "none": ({"like": []}, "on parameter 0: rank 0 has float32[2, 3]; rank 2 has none"),
    "order": ({"like": ONES[::-1]}, "on parameter 0: rank 0 has float32[2, 3]; rank 2 has float"),
    "frozen": ({"frozen": True}, "rank 2 has frozen float32[2, 3]"),
    "mean": ({"mean": True}, "disagree: rank 0 asks for the sum; rank 2 asks for the mean"),
    "no add": ({"forgets": True}, "a rank has a gradient that would be lost"),
}


def jobs(checkpoint):
    # The refusals go first, so the sums also show that a group outlives them.
    for name, (odd, _) in REFUSED.items():
        calls = [{"like": ONES, **(odd if rank == 2 else {})} for rank in EVERYONE]
        yield name, (refused, EVERYONE, calls)
    for name, (members, owners, options) in DEALINGS.items():
        shares = [[ROWS[i] for i in np.flatnonzero(np.equal(owners, rank))] for rank in members]
        calls = [{"like": LIKE, "micro_batches": share, **options} for share in shares]
        yield name, (summed, members, calls)
    yield "idle", (summed, EVERYONE, [{"like": ONES, "micro_batches": [], "mean": True}] * 4)
    for members in GROUPS:
        yield f"training on {members}", (trained, members, [{"steps": STEPS}] * len(members))
    yield "stopped", (trained, EVERYONE, [{"steps": 1, "checkpoint": checkpoint}] * 4)
    yield "resumed", (trained, GROUPS[1], [{"steps": STEPS, "checkpoint": checkpoint}] * 2)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """For each rank, by job."""
    folder = tmp_path_factory.mktemp("gloo")
    return gloo_rank.run(jobs(folder / "checkpoint"), folder)


def exact_total(number, mean):
    terms = [row[number] for row in ROWS if row[number] is not None]
    if not terms:
        return None
    if not mean:
        return oracle.sum(np.stack(terms), 0)
    # A term of -0 changes no sum.
    return oracle.mean(np.stack(terms + [-np.zeros_like(terms[0])] * (len(ROWS) - len(terms))), 0)


@pytest.mark.parametrize("name", DEALINGS)
def test_every_rank_gets_the_exact_total_whoever_computed_what(outcomes, name):
    members, _, options = DEALINGS[name]
    for number in range(len(LIKE)):
        want = exact_total(number, options.get("mean"))
        for rank in members:
            got = outcomes[rank][name][number]
            if want is None:
                assert got is None
            else:
                oracle.assert_same_bits(got, want, f"parameter {number} on rank {rank}")


def test_a_step_without_micro_batches_gives_no_gradient(outcomes):
    assert [outcomes[rank]["idle"] for rank in EVERYONE] == [[None, None]] * 4


@pytest.mark.parametrize("name", REFUSED)
def test_every_rank_gets_the_error(outcomes, name):
    for rank in EVERYONE:
        errors, _ = outcomes[rank][name]
        assert REFUSED[name][1] in errors[0]


@pytest.mark.parametrize("name", ["frozen", "mean", "no add"])
def test_an_error_loses_no_micro_batch(outcomes, name):
    for rank in EVERYONE:
        (_,), gradients = outcomes[rank][name]
        assert [gradient.tolist() for gradient in gradients] == [(4 * x).tolist() for x in ONES]


def recorded_hash():
    lines = (EXAMPLES / "hashes.txt").read_text().splitlines()
    return dict(line.split("  ") for line in lines)[f"gpt_ranks.py --steps {STEPS}"]


@pytest.mark.parametrize("members", GROUPS, ids=str)
def test_the_example_trains_to_one_hash(outcomes, members):
    assert {outcomes[rank][f"training on {members}"][0] for rank in members} == {recorded_hash()}


def test_a_run_stopped_on_four_ranks_goes_on_with_two(outcomes):
    assert outcomes[0]["stopped"][0] != recorded_hash()
    assert {outcomes[rank]["resumed"][0] for rank in GROUPS[1]} == {recorded_hash()}
    # It sent only one step's gradients, so it did not start again.
    assert outcomes[0]["resumed"][1] < outcomes[0][f"training on {GROUPS[1]}"][1]


@pytest.mark.parametrize("members", GROUPS[1:], ids=str)
def test_it_sends_at_most_four_times_what_an_all_reduce_does(outcomes, members):
    # Counted in the same way, with a rank's own slice, an all-reduce of float32 sends 8 bytes.
    for rank in members:
        assert 8 < outcomes[rank][f"training on {members}"][1] <= 4 * 8
