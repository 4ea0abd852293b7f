"""GradientSum in one process, with no process group."""

import gc
import io
import warnings

import numpy as np
import pytest
import torch
from torch import nn

import oracle
import samebits as sb
from gradient_jobs import array_of, feed, parameters_like, summed, tensor_of
from inputs import COMPLEX, FLOAT32, FLOAT64, FLOATS
from samebits.torch import GradientSum, reproducible
from terms import hard, near_ties, varied


def assert_exact(terms, device=None):
    for mean, reduce in enumerate((oracle.sum, oracle.mean)):
        (got,) = summed(None, terms[:1], terms[:, None], bool(mean), device)
        oracle.assert_same_bits(got, reduce(terms, 0), f"{len(terms)} terms, {mean=}")


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX, ids=str)
def test_the_total_is_exact_and_rounded_once(device, dtype):
    for count in (1, 2, 3, 8, 21):
        assert_exact(hard(dtype, (count, 150), axis=0), device)
    assert_exact(varied(dtype, (7, 300)), device)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_far_smaller_term_breaks_a_tie(device, dtype):
    assert_exact(near_ties(dtype, dtype, 8).T, device)


def test_threads_change_nothing(set_threads):
    terms = np.tile(hard(FLOAT32, (6, 63), axis=0), 3000)
    want = np.tile(oracle.sum(terms[:, :63], 0), 3000)
    for count in (1, 3):
        set_threads(count)
        oracle.assert_same_bits(summed(None, terms[:1], terms[:, None])[0], want)


def test_subnormals_are_kept_where_pytorch_flushes_them():
    terms = hard(FLOAT64, (9, 63), axis=0)
    want = oracle.sum(terms, 0)
    assert torch.set_flush_denormal(True)
    try:
        (got,) = summed(None, terms[:1], terms[:, None])
    finally:
        torch.set_flush_denormal(False)
    oracle.assert_same_bits(got, want)


def bytes_held(root):
    """Of the tensors that can be reached from an object through containers and our own classes."""
    if isinstance(root, torch.Tensor):
        return 0 if root.requires_grad else root.untyped_storage().nbytes()
    if isinstance(root, list | tuple | dict):
        return sum(map(bytes_held, root.values() if isinstance(root, dict) else root))
    return bytes_held(vars(root)) if type(root).__module__.startswith("samebits") else 0


@pytest.mark.parametrize(("dtype", "most"), [(FLOAT32, 300), (FLOAT64, 1500)], ids=str)
def test_hostile_terms_take_bounded_memory_and_stay_exact(dtype, most):
    terms = hard(dtype, (400, 21), axis=0)[:, [2, 4, 9, 10, 11, 13, 14] * 6]
    (parameter,) = parameters_like(terms[:1])
    total = GradientSum([parameter])
    feed(total, [parameter], terms[:, None])
    assert 20 < bytes_held(total) / parameter.numel() < most + 1024 * 16 / parameter.numel()
    total.finish()
    oracle.assert_same_bits(array_of(parameter.grad), oracle.sum(terms, 0))


def small_model():
    torch.manual_seed(0)
    layers = nn.Conv2d(2, 4, 2), nn.Flatten(), nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 16)
    return nn.Sequential(*layers)


BATCHES = torch.from_numpy(varied(FLOAT32, (5, 3, 2, 3, 3)))


def run_step(model, total, batches=BATCHES):
    """Requires the exact sum of the gradients that autograd gave."""
    seen = {parameter: [] for parameter in model.parameters() if parameter.requires_grad}
    for batch in batches:
        model(batch).square().sum().backward()
        for parameter, terms in seen.items():
            terms.append(array_of(parameter.grad))
        total.add()
    total.finish()
    for parameter, terms in seen.items():
        oracle.assert_same_bits(array_of(parameter.grad), oracle.sum(np.stack(terms), 0))


def test_ordinary_gradients_take_at_most_20_bytes_and_frozen_parameters_none():
    model = small_model()
    model[2].requires_grad_(False)
    total = GradientSum(model.parameters())
    run_step(model, total)
    trained = sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad)
    assert 0 < bytes_held(total) <= 20 * trained
    assert model[2].weight.grad is None


def test_a_model_may_change_between_steps():
    model = small_model().requires_grad_(False)
    total = GradientSum(model.parameters())
    model[4].requires_grad_()
    run_step(model, total)
    model.zero_grad()
    run_step(model.requires_grad_().double(), total, BATCHES.double())


def test_a_tied_weight_counts_once():
    model = small_model()
    model[4].weight = model[2].weight
    run_step(model, GradientSum([*model[:3].parameters(), *model[3:].parameters()]))


def test_a_gradient_has_its_parameters_layout():
    model = small_model().to(memory_format=torch.channels_last)
    run_step(model, GradientSum(model.parameters()))
    assert not model[0].weight.is_contiguous()
    assert model[0].weight.grad.stride() == model[0].weight.stride()


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.T.contiguous().T,
        lambda x: torch.stack([x, x], -1)[..., 0],
        lambda x: x[:1].expand(x.shape),
        lambda x: x.conj(),
        lambda x: x._neg_view(),
    ],
)
@pytest.mark.parametrize("dtype", [FLOAT32, COMPLEX[0]], ids=str)
def test_a_gradient_may_have_any_layout_and_is_not_written(view, dtype):
    terms = [view(tensor_of(x)) for x in hard(dtype, (9, 6, 7), axis=0)]
    before = np.stack([array_of(x) for x in terms])
    (parameter,) = parameters_like(before[:1])
    total = GradientSum(parameter)
    for term in terms:
        parameter.grad = term
        total.add()
    total.finish()
    oracle.assert_same_bits(array_of(parameter.grad), oracle.sum(before, 0))
    oracle.assert_same_bits(np.stack([array_of(x) for x in terms]), before)


def test_the_total_has_the_parameters_gradient_type():
    parameter = torch.zeros(1, dtype=torch.bfloat16, requires_grad=True)
    parameter.grad_dtype = torch.float32
    total = GradientSum([parameter])
    for term in (1.0, 2.0**-20):
        parameter.backward(torch.tensor([term]))
        total.add()
    total.finish()
    assert parameter.grad.tolist() == [1 + 2.0**-20]


@pytest.mark.parametrize("set_to_none", [True, False])
def test_each_step_starts_afresh(set_to_none):
    model = small_model()
    total = GradientSum(model.parameters())
    with reproducible():
        for batches in (BATCHES, BATCHES[:2], BATCHES[2:]):
            run_step(model, total, batches)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            model.zero_grad(set_to_none)


def test_a_step_in_inference_mode_does_not_spoil_the_next():
    model = small_model()
    total = GradientSum(model.parameters())
    model(BATCHES[0]).sum().backward()
    with reproducible(), torch.inference_mode():
        total.add()
        total.finish()
    model.zero_grad(set_to_none=False)
    run_step(model, total)


def test_a_forgotten_zero_grad_is_an_error():
    model = small_model()
    run_step(model, GradientSum(model.parameters()))
    total = GradientSum(model.parameters())
    with pytest.raises(ValueError, match="parameter 0 still holds the total of the last step"):
        run_step(model, total)
    model.zero_grad()
    run_step(model, total)


def test_the_model_can_be_saved_and_keeps_no_hook():
    model = small_model()
    run_step(model, GradientSum(model.parameters()))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        torch.save(model, io.BytesIO())
    model.zero_grad()
    gc.collect()
    assert not any(parameter._backward_hooks for parameter in model.parameters())


def test_a_gradient_scaler_skips_the_step_that_overflows():
    weight = torch.ones(2, requires_grad=True)
    optimiser, total = torch.optim.SGD([weight], lr=1), GradientSum([weight])
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**100)
    with reproducible():
        for factors, expected in (([1, 2.0**30, 1], 1), ([2, 2.0**28, -(2.0**28)], -1)):
            optimiser.zero_grad()
            for factor in factors:
                scaler.scale(weight.sum() * factor).backward()
                total.add()
            total.finish()
            scaler.step(optimiser)
            scaler.update()
            assert weight.tolist() == [expected] * 2


def test_a_sparse_gradient_is_refused_and_none_is_taken():
    dense, table = torch.ones(2, requires_grad=True), nn.Embedding(3, 2, sparse=True)
    total = GradientSum([dense, table.weight])
    (table(torch.tensor([1, 1])) * dense).sum().backward()
    with pytest.raises(TypeError, match="parameter 1 needs a dense gradient, but has a sparse"):
        total.add()
    want = dense.grad.tolist()
    table.weight.grad = table.weight.grad.to_dense()
    total.add()
    total.finish(mean=True)
    assert dense.grad.tolist() == want
    assert table.weight.grad.tolist() == [[0, 0], [2, 2], [0, 0]]


def test_bad_use_is_an_error():
    weight = torch.ones(2, requires_grad=True)
    with pytest.raises(TypeError, match="expected tensors, got tuple"):
        GradientSum(small_model().named_parameters())
    with pytest.raises(ValueError, match="not a leaf"):
        GradientSum([2 * weight])
    with pytest.raises(ValueError, match="there are no parameters"):
        GradientSum([]).finish()
    total = GradientSum([weight])
    weight.sum().backward()
    with pytest.raises(ValueError, match="would be lost; call add"):
        total.finish()
    total.add()
    weight.data = torch.ones(3)
    weight.sum().backward()
    with pytest.raises(ValueError, match="parameter 0 changed its size"):
        total.add()


def test_the_size_of_a_micro_batch_matters_but_not_the_order():
    def digest(batches):
        model = small_model()
        run_step(model, GradientSum(model.parameters()), batches)
        return sb.digest(model[2].weight.grad)

    with reproducible():
        assert digest(BATCHES) == digest(BATCHES.flip(0)) != digest(BATCHES.view(3, 5, 2, 3, 3))
