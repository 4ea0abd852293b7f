"""The table of overloads, and the programs that are remembered for its rules."""

import inspect
import math
import re
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F

import samebits as sb
from samebits.torch import NotReproducible, reproducible
from samebits.torch.lowering import cache, pointwise, rules, table
from samebits.torch.lowering.call import Uncovered
from torch_values import assert_same_tensors, noise


@pytest.fixture
def scratch_table(monkeypatch):
    """Entries that a test makes are gone after it."""
    monkeypatch.setattr(table, "TABLE", dict(table.TABLE))
    monkeypatch.setattr(table, "ABSENT", set())
    monkeypatch.setattr(rules, "programs", type(rules.programs)())
    table.entry_of.cache_clear()
    yield
    table.entry_of.cache_clear()


def test_every_entry_names_a_real_overload():
    assert set() == table.ABSENT


def test_a_misspelt_name_is_noted(scratch_table):
    table.fallback("i0.Tensor")
    assert {"i0.Tensor"} == table.ABSENT


@pytest.mark.parametrize("name", ["add.Tensor", "add_.Tensor", "add.out", "matmul", "clone"])
def test_a_second_entry_is_refused(scratch_table, name):
    with pytest.raises(ValueError, match="two entries"):
        table.fallback(name)


def test_one_entry_serves_the_forms_that_write(scratch_table):
    table.rule("i0")(lambda call, x: sb._core.map("negative", [x]))
    x = noise(3, 4)
    with reproducible():
        got = x.i0(), x.clone().i0_(), torch.i0(x, out=torch.zeros(0))
    assert_same_tensors(got, [-x] * 3)


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("error", [TypeError, ValueError, IndexError])
def test_a_fault_in_a_rule_is_not_taken_for_a_gap(scratch_table, strict, error):
    @table.rule("i0")
    def _(call, x):
        raise error("planted")

    with reproducible(strict=strict), pytest.raises(error, match="planted"):
        noise(3).i0()


def test_a_rule_that_refuses_leaves_the_call_to_pytorch(scratch_table):
    @table.rule("i0")
    def _(call, x):
        raise Uncovered("on Sundays")

    x = noise(3)
    with pytest.warns(RuntimeWarning, match="i0.default on Sundays"), reproducible(strict=False):
        got = x.i0()
    assert torch.equal(got, x.i0())


@pytest.mark.parametrize(
    "function",
    [
        lambda z: z.exp(),
        lambda z: z.add(z, alpha=2),
        lambda z: z[None] @ z[:, None],
        lambda z: z**3,
        lambda z: z.real**1j,
        lambda z: torch.randn_like(z),
        lambda z: z.real.long()[None, None].baddbmm(*torch.ones(2, 1, 1, 1, dtype=torch.int64)),
        lambda z: z.real.to_sparse().sin(),
    ],
)
def test_a_type_that_a_rule_lacks_is_a_gap(function):
    z = torch.tensor([1 + 2j])
    with reproducible(), pytest.raises(NotReproducible):
        function(z)


def test_a_rule_runs_once_for_each_outline(scratch_table):
    seen = []

    @table.rule("i0")
    def _(call, x):
        seen.append((x.dtype, x.shape))
        return x

    inputs = [noise(3), noise(3, seed=1), noise(4), noise(3).double(), noise(3, seed=2)]
    with reproducible():
        got = [x.i0() for x in inputs]
    assert_same_tensors(got, inputs)
    assert seen == [("float32", (3,)), ("float32", (4,)), ("float64", (3,))]


def test_programs_are_forgotten_in_the_end(scratch_table, monkeypatch):
    monkeypatch.setattr(cache, "_BUDGET_BYTES", 5 * cache._BYTES_OF_ANY_PROGRAM)
    with reproducible():
        got = [torch.ones(n).sum().item() for n in [*range(20), 0]]
    assert got == [*range(20), 0] and 3 <= len(rules.programs._programs) <= 5


def test_programs_with_large_tables_are_forgotten_sooner(scratch_table, monkeypatch):
    monkeypatch.setattr(cache, "_BUDGET_BYTES", 2 << 20)
    with reproducible():
        for size in range(100, 110):
            F.max_pool2d(torch.zeros(1, 1, size, size), 3, 1)
    assert len(rules.programs._programs) <= 2


def test_numbers_that_compare_equal_do_not_share_a_program():
    ones, truths = torch.ones(2), torch.ones(2, dtype=torch.bool)
    calls = [
        lambda: ones * 0.0,
        lambda: ones * -0.0,
        lambda: ones * 0j,
        lambda: torch.add(truths, True, out=torch.zeros(2)),
        lambda: torch.add(truths, 1, out=torch.zeros(2)),
    ]
    with reproducible():
        got = [call() for call in calls]
    assert_same_tensors(got, [call() for call in calls])


def test_a_nan_finds_its_program_again(scratch_table):
    with reproducible():
        assert all((torch.ones(1) * float("nan")).isnan() for _ in range(3))
    assert len(rules.programs._programs) == 1


def test_the_default_type_is_part_of_the_outline(request):
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    with reproducible():
        for dtype in (torch.float32, torch.float64):
            torch.set_default_dtype(dtype)
            assert_same_tensors(torch.tensor([1]) / 3, torch.tensor([1 / 3]))


def test_a_tensor_that_acts_as_a_number_is_read_at_each_call():
    x = torch.ones(2, dtype=torch.float16)
    with reproducible():
        got = [x * torch.tensor(number, dtype=torch.float64) for number in (2, 3)]
    assert [each.tolist() for each in got] == [[2, 2], [3, 3]]


def test_each_call_draws_from_its_own_generator():
    with reproducible():
        a, b, again = (torch.rand(4, generator=torch.Generator().manual_seed(n)) for n in (1, 2, 1))
    assert torch.equal(a, again) and not torch.equal(a, b)


def test_an_operand_may_not_grow_though_another_out_of_its_outline_did():
    x, three = torch.ones(1), torch.ones(3)
    with reproducible():
        assert torch.add(x, three, out=torch.ones(1).resize_(1)).shape == (3,)
        with pytest.raises(RuntimeError, match="broadcast shape"):
            torch.add(x, three, out=x)


def test_an_operand_that_is_also_a_resized_out_is_read_first():
    x = noise(3, 4)
    with reproducible():
        want = x.sum(0)
        assert_same_tensors(torch.sum(x, 0, out=x), want)


@pytest.mark.parametrize(
    "function", [torch.sum, lambda x: x.sort().values, lambda x: x @ x, lambda x: x.cumsum(0)]
)
def test_a_small_result_can_be_resized(function):
    with reproducible():
        result = function(noise(8, 8))
    assert result.resize_(1000).shape == (1000,)


def test_a_large_result_has_pytorchs_strides():
    x = noise(200, 100).T
    functions = [lambda: x.sort(0).values, lambda: x.cumsum(1), lambda: F.max_pool1d(x, 1)]
    with reproducible():
        got = [function() for function in functions]
    assert [each.stride() for each in got] == [function().stride() for function in functions]


def test_an_operator_of_ours_runs_outside_too():
    x = torch.tensor([1e8, 1, -1e8])
    assert torch.ops.samebits.vecdot(x, torch.ones(3)).item() == 1


def test_a_parameter_that_is_listed_twice_steps_twice():
    def stepped(lists):
        weight = torch.nn.Parameter(noise(5))
        weight.grad = noise(5, seed=1)
        with reproducible():
            for count in lists:
                torch.optim.SGD([{"params": [weight] * count}], 0.1, weight_decay=0.3).step()
        return weight.detach()

    with pytest.warns(UserWarning, match="duplicate parameters"):
        assert_same_tensors(stepped([2]), stepped([1, 1]))


UNUSUAL = {
    "foreach maximum of a number": lambda: torch._foreach_maximum([noise(3)], 0.1),
    "foreach maximum in place": lambda: (x := [noise(3)], torch._foreach_maximum_(x, [-x[0]]))[0],
    "foreach norm in a type": lambda: torch._foreach_norm([torch.ones(4)], 2, dtype=torch.float64),
    "logsumexp of nothing": lambda: torch.zeros(2, 0).logsumexp(1),
    "an empty scatter": lambda: noise(2, 3).scatter(0, torch.zeros(0).long(), noise(2, 3)),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_calls_have_pytorchs_values(name):
    with reproducible():
        got = UNUSUAL[name]()
    assert_same_tensors(got, UNUSUAL[name]())


INVALID = {
    "a negative deviation": lambda: torch.zeros(2).normal_(0, -1),
    "negative deviations": lambda: torch.normal(torch.zeros(2), -torch.ones(2)),
    "integer weights": lambda: torch.multinomial(torch.ones(3, dtype=torch.int64), 1),
    "too many samples": lambda: torch.multinomial(torch.ones(3), 4),
    "a NaN probability": lambda: torch.bernoulli(torch.tensor([math.nan])),
    "a limit past the type": lambda: torch.zeros(2).half().uniform_(0, 1e5),
    "a source of another type": lambda: noise(3).index_add(0, torch.tensor([0]), noise(1).double()),
    "too few running means": lambda: F.batch_norm(noise(2, 3), torch.ones(1), torch.ones(1)),
}


@pytest.mark.parametrize("name", INVALID)
def test_invalid_calls_raise_as_in_pytorch(name):
    with pytest.raises(RuntimeError):
        INVALID[name]()
    with reproducible(), pytest.raises(RuntimeError) as raised:
        INVALID[name]()
    assert raised.type is RuntimeError


def test_the_manuals_example_is_the_real_rule():
    manual = (Path(__file__).parents[3] / "docs/architecture.md").read_text()
    example = re.search(r"```text\n(@rule.*?)```", manual, re.DOTALL)[1]
    assert example in inspect.getsource(pointwise)
