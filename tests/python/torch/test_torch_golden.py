"""The PyTorch mode gives the released bits of every layer, gradient, draw and optimiser."""

import pytest
import torch

from samebits import _core
from samebits._cases import golden_cases
from samebits.torch._schemas import is_composite
from samebits.torch.lowering import cache, rules
from scripts.update_golden import TORCH, read_digests
from torch_cases import FAMILIES

GOLDEN = read_digests(TORCH)


def changed(cases, **settings):
    return [case.name for case in cases if case.digest(**settings) != GOLDEN[case.name]]


def test_each_case_has_one_digest():
    assert [case.name for cases in FAMILIES.values() for case in cases] == list(GOLDEN)


def test_the_bits_are_the_released_ones_and_no_layer_lacks_a_digest(monkeypatch):
    reached, build = {case.operation for case in golden_cases()}, _core.layer
    monkeypatch.setattr(rules, "programs", cache.ProgramCache())
    monkeypatch.setattr(_core, "layer", lambda name, *rest: reached.add(name) or build(name, *rest))
    assert changed(case for cases in FAMILIES.values() for case in cases) == []
    # Old releases split this one before a mode sees it.
    unreachable = {"ldexp"} if is_composite(torch.ops.aten.ldexp.Tensor) else set()
    assert set(_core.layers()) - reached == unreachable


@pytest.mark.parametrize("family", FAMILIES)
def test_strided_inputs_give_them_too(family):
    # A formula has a case for each of two or four types in turn, so an odd step meets every type.
    assert changed(FAMILIES[family][::3], strided=True) == []
