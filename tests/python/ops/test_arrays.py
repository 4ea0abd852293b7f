"""Every kind of array is read for its values, and answered in kind."""

import gc

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from inputs import COMPLEX, FLOAT32, LAYOUTS, REALS, WIDTHS, awkward
from oracle import assert_same_bits, bits_of
from storage import big_endian, from_torch, packed_field, read_only, to_torch, unaligned


@pytest.mark.parametrize("storage", [unaligned, packed_field, big_endian, read_only])
@pytest.mark.parametrize("dtype", WIDTHS[1:], ids=str)
def test_unusual_numpy_storage(device, dtype, storage):
    x = awkward(dtype, (13, 131))
    assert_same_bits(sb.argmax(storage(x), 1, device=device), oracle.argmax(x, 1))
    assert_same_bits(sb.mode(storage(x), 0, device=device), oracle.mode(x, 0))


def test_any_nonzero_byte_is_true(device):
    x = np.tile(np.array([0, 1, 255, 2, 0], np.uint8), 40).view(bool)
    assert sb.argmax_first_last(x, device=device) == (1, 198)
    assert sb.mode(x, return_counts=True, device=device)[1:] == (198, 120)


def test_the_input_is_left_alone(device):
    x = awkward(FLOAT32, (13, 300))
    before = x.copy()
    for values in (sb.mode(x, device=device).values, sb.max(x, (), device=device)):
        bits_of(values)[...] = 1
    assert_same_bits(x, before)


@pytest.mark.parametrize(
    ("x", "want"),
    [
        ([1.5, 0.1], np.array(1.5)),
        ([[1, 2**62 + 1], [3, 4]], np.array(2**62 + 1)),
        ((False, True), np.array(True)),
        (7, np.array(7)),
        (0.1, np.array(0.1)),
        (np.float16(3), np.array(3, np.float16)),
        (ml_dtypes.bfloat16(3), np.array(3, ml_dtypes.bfloat16)),
    ],
)
def test_lists_and_scalars_give_numpy(x, want):
    assert_same_bits(sb.max(x), want)


@pytest.mark.parametrize(
    "x",
    [
        np.ma.masked_array([1.0, 9.0], mask=[False, True]),
        np.array([1, None]),
        np.array(["a", "b"]),
        np.zeros(2, [("a", np.uint8), ("b", np.uint8)]),
        np.array([1, 2], "datetime64[s]"),
        np.ones(2, ml_dtypes.float8_e3m4),
        torch.eye(3).to_sparse(),
        "text",
        None,
    ],
    ids=["masked", "object", "string", "structured", "date", "float8", "sparse", "str", "None"],
)
def test_arrays_that_would_be_misread_are_refused(x):
    with pytest.raises(TypeError, match=r"^argmax: "):
        sb.argmax(x)


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_torch_in_torch_out(device, dtype):
    x = awkward(dtype, (13, 70))
    got = sb.mode(to_torch(x), return_counts=True, device=device)
    assert_same_bits(tuple(map(from_torch, got)), oracle.mode(x, return_counts=True))
    assert_same_bits(from_torch(sb.min(to_torch(x), device=device)), oracle.min(x))


@pytest.mark.parametrize(
    "view",
    [lambda t: t.T, lambda t: t[3:, 5::2], lambda t: t[4].expand(3, -1), lambda t: t[:0]],
    ids=["transposed", "sliced", "expanded", "empty"],
)
def test_torch_views(device, view):
    tensor = view(to_torch(awkward(FLOAT32, (13, 70))))
    got = sb.argmax(tensor, 1, device=device)
    assert_same_bits(from_torch(got), oracle.argmax(tensor.numpy(), 1))


def test_a_lazily_negated_tensor_is_read_as_negated():
    tensor = torch.tensor([1j, 5j, -2j]).conj().imag
    assert tensor.is_neg()
    assert sb.argmax(tensor).item() == 2
    assert sb.max(tensor).item() == 2


def test_a_tensor_with_a_gradient_is_not_silently_detached():
    with pytest.raises(TypeError, match=r"^max: .*detach"):
        sb.max(torch.ones(3, requires_grad=True))


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_jax_in_jax_out(dtype):
    x = awkward(dtype, (13, 70))
    with jax.enable_x64():
        got = sb.mode(jax.device_put(x))
    assert all(isinstance(one, jax.Array) for one in got)
    assert_same_bits(tuple(map(np.asarray, got)), oracle.mode(x))


def test_jax_from_before_its_switch_for_64_bit_types_moved(monkeypatch):
    monkeypatch.setattr(jax.experimental, "enable_x64", jax.enable_x64, raising=False)
    monkeypatch.delattr(jax, "enable_x64")
    assert sb.argmax(jnp.array([1.0, 9.0])).dtype == np.int64


def test_jax_without_its_64_bit_types():
    with jax.enable_x64(False):
        got = sb.argmax(jnp.array([[1.0, 9.0], [9.0, 1.0]]), axis=1)
    assert isinstance(got, jax.Array)
    assert got.tolist() == [1, 0]


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_a_tensor_keeps_its_bits_on_a_device(device, dtype):
    x = awkward(dtype, (13, 70))[::-1, ::2]
    tensor = sb.to_device(x, device)
    assert isinstance(tensor, sb.Tensor)
    assert (tensor.shape, tensor.dtype, tensor.device) == (x.shape, dtype.name, device)
    assert_same_bits(tensor.numpy(), x)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0)], ids=str)
def test_a_tensor_may_be_empty_or_have_no_axes(device, shape):
    x = np.ones(shape, np.float32)
    assert_same_bits(sb.to_device(x, device).numpy(), x)


def test_results_stay_on_the_device(device):
    x = awkward(FLOAT32, (5, 13, 70))
    values, indices = sb.mode(sb.to_device(x, device))
    lowest = sb.min(values, axis=0)
    assert [one.device for one in (values, indices, lowest)] == [device] * 3
    assert_same_bits(indices.numpy(), oracle.mode(x).indices)
    assert_same_bits(lowest.numpy(), oracle.min(oracle.mode(x).values, axis=0))


def test_a_result_returns_to_where_its_input_lives(device):
    x = awkward(FLOAT32, (13, 70))
    for home, worker in ((device, "cpu:reference"), ("cpu:reference", device)):
        got = sb.argmin(sb.to_device(x, home), 1, device=worker)
        assert got.device == home
        assert_same_bits(got.numpy(), oracle.argmin(x, 1))


def test_a_tensor_outlives_its_source(device):
    host = sb.to_device(np.arange(500_000, dtype=np.float32), device).numpy()
    gc.collect()
    assert_same_bits(host, np.arange(500_000, dtype=np.float32))


@pytest.mark.parametrize("dtype", REALS + COMPLEX, ids=str)
def test_digest_of_every_type(dtype):
    x = np.arange(-3, 3).astype(dtype).reshape(2, 3)
    for one in (x, x[0, 0, ...], x[:0]):
        assert sb.digest(one) == oracle.digest(one)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_digest_follows_c_order(layout):
    x = LAYOUTS[layout](awkward(FLOAT32, (7, 19, 70)))
    assert sb.digest(x) == oracle.digest(x)


def test_digest_ignores_the_kind_of_array(device):
    x = awkward(FLOAT32, (13, 70))
    kinds = big_endian(x), to_torch(x).requires_grad_(), jax.device_put(x), sb.to_device(x, device)
    assert [sb.digest(one) for one in kinds] == [oracle.digest(x)] * len(kinds)
