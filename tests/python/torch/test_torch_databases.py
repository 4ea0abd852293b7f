"""A sample of PyTorch's own databases, of which `make test-databases` runs the whole."""

import pytest
import torch

from databases import modules, operations, optimisers
from databases.comparing import AGREES, REFUSED, WRONG
from samebits.torch.lowering import cache, rules, table

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("database", "step", "least_share"),
    [(operations, 5, 0.8), (modules, 7, 0.9), (optimisers, 2, 0.8)],
)
def test_most_entries_agree_and_none_is_wrong(database, step, least_share):
    outcomes = [database.check(name, every=9) for name in list(database.ENTRIES)[::step]]
    assert [each for each in outcomes if each.verdict == WRONG] == []
    assert sum(each.verdict == AGREES for each in outcomes) >= least_share * len(outcomes)


def test_a_gap_is_counted_as_refused():
    assert operations.check("linalg.eig", every=99).verdict == REFUSED


@pytest.mark.parametrize("overload", ["elu", "elu_backward"])
def test_a_planted_fault_is_found(overload, monkeypatch, request):
    func = getattr(torch.ops.aten, overload).default
    entry = table.TABLE[func]
    spoilt = entry.lowering._replace(build=lambda call, x, *args, **kwargs: x)
    monkeypatch.setitem(table.TABLE, func, entry._replace(lowering=spoilt))
    monkeypatch.setattr(rules, "programs", cache.ProgramCache())
    table.entry_of.cache_clear()
    request.addfinalizer(table.entry_of.cache_clear)
    assert operations.check("nn.functional.elu").verdict == WRONG
