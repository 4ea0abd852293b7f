"""The Fourier transforms take NumPy's arguments and any kind of array, and can serve SciPy."""

import numpy as np
import pytest
import scipy.fft
import scipy.signal
import torch

import samebits as sb
from fft_inputs import MANY_AXES, NORMS, ONE_AXIS, PRECISIONS, noise, reference, transform
from inputs import BFLOAT16, FLOAT64, LAYOUTS, WRITABLE_LAYOUTS
from oracle import assert_same_bits
from storage import OVERLAPS, big_endian, packed_field, read_only, to_torch, unaligned

EVERY_OP = [*ONE_AXIS, *MANY_AXES]
HERMITIAN = [op + form for form in ("", "2", "n") for op in ("hfft", "ihfft")]

each_op = pytest.mark.parametrize("op", EVERY_OP)
each_one_axis_op = pytest.mark.parametrize("op", ONE_AXIS)


def lengths_and_axes(op):
    """Pairs for the second and third arguments, given an input of shape (4, 7, 6)."""
    if op.endswith("fft"):
        return [(None, -1), (None, 1), (1, 0), (5, -1), (9, -3), (70, 1), (131, 2)]
    return [(None, (0, 2)), ((3, 9), (2, 1)), ((-1, 66), (0, -1)), ((5, -1, -1), (1, 2, 0))]


def assert_close(got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    assert np.abs(got - want).max() <= 30 * np.finfo(want.dtype).eps * np.abs(want).max()


@each_op
@pytest.mark.parametrize("part", PRECISIONS, ids=str)
def test_the_conventions_are_numpys(op, part):
    x, theirs = noise(op, (4, 7, 6), part), getattr(np.fft, op)
    assert_close(transform(op, x), theirs(x))
    for pair in lengths_and_axes(op):
        for norm in (None, *NORMS):
            assert_close(transform(op, x, *pair, norm), theirs(x, *pair, norm))


@pytest.mark.parametrize("op", MANY_AXES)
def test_axes_of_none_means_every_axis(op):
    x = noise(op, (4, 7, 6))
    assert_close(transform(op, x, axes=None), getattr(np.fft, op)(x, axes=None))


def test_the_helpers_are_numpys():
    for name in ("fftfreq", "rfftfreq"):
        assert_same_bits(getattr(sb.fft, name)(7, 0.1), getattr(np.fft, name)(7, 0.1))
    assert sb.fft.fftshift(np.arange(5)).tolist() == [3, 4, 0, 1, 2]
    assert sb.fft.ifftshift(np.arange(5)).tolist() == [2, 3, 4, 0, 1]


@each_one_axis_op
@pytest.mark.parametrize("store", [np.copy, unaligned, packed_field, big_endian, read_only])
def test_any_storage_is_read_and_left_alone(device, op, store):
    x = noise(op, (9, 66))
    stored = store(x)
    assert_same_bits(transform(op, stored, device=device), reference(op, x))
    assert np.array_equal(stored, x)


@pytest.mark.parametrize("op", [*ONE_AXIS, "rfftn", "irfftn"])
@pytest.mark.parametrize("layout", WRITABLE_LAYOUTS)
def test_out_in_any_layout(device, op, layout):
    for axis in range(3):
        whole = np.full((6, 12, 71), 7, np.float32 if op.startswith("irfft") else np.complex64)
        expected = whole.copy()
        out = LAYOUTS[layout](whole)
        n = 2 * out.shape[axis] - 2 if op.startswith("rfft") else out.shape[axis]
        pair = (n, axis) if op in ONE_AXIS else ((-1, n), (axis - 1, axis))
        x = noise(op, out.shape)
        want = reference(op, x, *pair)
        assert transform(op, x, *pair, out=out, device=device) is out
        assert_same_bits(out, want)
        LAYOUTS[layout](expected)[...] = want
        assert_same_bits(whole, expected, "around out")


@pytest.mark.parametrize("op", ["fft", "ifft", "fft2", "ifftn"])
@pytest.mark.parametrize("shape", [(1, 1 << 16), (33, 64), (131, 131)], ids=str)
def test_in_place(device, op, shape):
    x = noise(op, shape)
    want = reference(op, x)
    transform(op, x, out=x, device=device)
    assert_same_bits(x, want)


@pytest.mark.parametrize(("source", "target"), OVERLAPS, ids=str)
def test_out_may_overlap_the_input(device, source, target):
    for axis in (0, 1):
        x = noise("fft", (600, 20))
        want = x.copy()
        want[target] = reference("fft", x[source], axis=axis)
        sb.fft.fft(x[source], axis=axis, out=x[target], device=device)
        assert_same_bits(x, want)


def test_out_may_be_the_transposed_input(device):
    x = noise("fft", (48, 48))
    want = reference("fft", x)
    assert_same_bits(sb.fft.fft(x, out=x.T, device=device), want)


@pytest.mark.parametrize("form", ["", "2"])
@pytest.mark.parametrize("n", [10, 128])
def test_real_transforms_in_one_buffer(device, form, n):
    buffer = noise("rfft", (37, n + 2))
    real, spectrum = buffer[:, :n], buffer.view(np.complex64)
    for op, x, out in (("rfft" + form, real, spectrum), ("irfft" + form, spectrum, real)):
        want = reference(op, x)
        transform(op, x, out=out, device=device)
        assert_same_bits(out, want)


@each_op
def test_a_resident_tensor_stays_where_it_is(device, op):
    x = noise(op, (5, 6, 66))
    resident, want = sb.to_device(x, device), reference(op, x)
    got = transform(op, resident)
    assert got.device == resident.device
    assert_same_bits(got.numpy(), want)
    out = sb.to_device(np.zeros_like(want), device)
    assert transform(op, resident, out=out) is out
    assert_same_bits(out.numpy(), want)
    assert_same_bits(resident.numpy(), x)


@pytest.mark.parametrize("op", ["fft", "ifftn"])
def test_a_resident_tensor_in_place(device, op):
    x = noise(op, (20, 131))
    resident = sb.to_device(x, device)
    transform(op, resident, out=resident)
    assert_same_bits(resident.numpy(), reference(op, x))


@each_op
def test_torch_tensors_in_and_out(device, op):
    x = noise(op, (66, 6))
    want = reference(op, x.T)
    got = transform(op, torch.from_numpy(x).T, device=device)
    assert isinstance(got, torch.Tensor)
    assert_same_bits(got.numpy(), want)
    out = torch.zeros_like(got)
    assert transform(op, torch.from_numpy(x).T, out=out, device=device) is out
    assert_same_bits(out.numpy(), want)


def test_torch_bfloat16_and_lazy_conjugates():
    x, z = noise("rfft", (12,)).astype(BFLOAT16), noise("fft", (12,))
    assert_same_bits(sb.fft.rfft(to_torch(x)).numpy(), reference("rfft", x))
    assert_same_bits(sb.fft.fft(torch.from_numpy(z).conj()).numpy(), reference("fft", z.conj()))


@each_one_axis_op
def test_an_empty_batch(device, op):
    for shape in ((0, 8), (3, 0, 131)):
        x = noise(op, shape)
        assert_same_bits(transform(op, x, device=device), getattr(np.fft, op)(x))


@each_one_axis_op
def test_an_empty_line_is_all_padding(device, op):
    x = noise(op, (3, 0))
    for n in (5, 64):
        want = reference(op, np.zeros((3, n), x.dtype), n)
        assert_same_bits(transform(op, x, n, device=device), want)
    with pytest.raises(ValueError, match="at least 1"):
        transform(op, x, device=device)


@each_one_axis_op
def test_a_0d_input_is_one_point(assert_matches_oracle, op):
    for n in (1, 4):
        assert_matches_oracle(op, np.array(2.5, np.float32), n=n)


@each_one_axis_op
@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"n": 0}, ValueError, "at least 1"),
        ({"n": -1}, ValueError, "at least 1"),
        ({"n": 4.0}, TypeError, "integer"),
        ({"norm": "unitary"}, ValueError, "norm"),
        ({"axis": 2}, IndexError, "axis"),
        ({"axis": -3}, IndexError, "axis"),
        ({"axis": (0, 1)}, TypeError, "axis"),
        ({"device": "opencl:99"}, sb.DeviceError, "opencl:99"),
    ],
    ids=str,
)
def test_bad_arguments_for_one_axis(op, arguments, error, message):
    with pytest.raises(error, match=message):
        transform(op, np.ones((3, 4)), **arguments)


@pytest.mark.parametrize("op", MANY_AXES)
@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"s": (0, 4)}, ValueError, "at least 1"),
        ({"s": (4, -2)}, ValueError, "at least 1"),
        ({"s": (4, 4.0)}, TypeError, "integer"),
        ({"s": (4,), "axes": (0, 1)}, ValueError, "s and axes"),
        ({"axes": (2, 0)}, IndexError, "axis"),
        ({"norm": "unitary"}, ValueError, "norm"),
    ],
    ids=str,
)
def test_bad_arguments_for_several_axes(op, arguments, error, message):
    with pytest.raises(error, match=message):
        transform(op, np.ones((3, 4)), **arguments)


@pytest.mark.parametrize("op", ["rfft", "rfft2", "rfftn"])
def test_rfft_refuses_complex_input(op):
    with pytest.raises(TypeError, match="real"):
        transform(op, np.ones((3, 4), np.complex64))


def test_irfft_of_one_point_needs_a_length():
    with pytest.raises(ValueError, match="at least 1"):
        sb.fft.irfft(np.ones(1))


@each_one_axis_op
def test_a_length_too_large(device, op):
    # Enough rows to exceed the address space, so that overcommitted memory cannot satisfy it.
    x = np.ones((256, 4))
    for n in (2**40, 2**40 + 15, 2**62, 2**63 - 1):
        with pytest.raises(MemoryError, match="allocat"):
            transform(op, x, n, device=device)
    with pytest.raises((MemoryError, ValueError), match=str(10**30)):
        transform(op, x, 10**30, device=device)


@each_op
def test_a_wrong_out_is_left_unchanged(device, op):
    x = noise(op, (4, 6))
    right = np.full_like(reference(op, x), 7)
    other_kind = np.complex64 if right.dtype.kind == "f" else np.float32
    for out, error in (
        (right[:, 1:], ValueError),
        (right[None], ValueError),
        (read_only(right), ValueError),
        (right.astype(np.promote_types(right.dtype, FLOAT64)), TypeError),
        (np.full(right.shape, 7, other_kind), TypeError),
    ):
        with pytest.raises(error, match="out"):
            transform(op, x, out=out, device=device)
        assert (out == 7).all()


def served(function, *arguments, **keywords):
    with scipy.fft.set_backend(sb.fft.scipy_backend, only=True):
        return function(*arguments, **keywords)


@each_op
def test_scipy_passes_on_its_arguments(op):
    x, function = noise(op, (4, 7, 6)), getattr(scipy.fft, op)
    names = ("n", "axis") if op in ONE_AXIS else ("s", "axes")
    assert_same_bits(served(function, x), reference(op, x))
    for pair in lengths_and_axes(op):
        want = reference(op, x, *pair, "ortho")
        assert_same_bits(served(function, x.copy(), *pair, "ortho", True, 2), want)
        keywords = dict(zip(names, pair, strict=True), overwrite_x=True, workers=-1, plan=None)
        assert_same_bits(served(function, x=x.copy(), norm="ortho", **keywords), want)


@pytest.mark.parametrize("op", ["fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn"])
def test_scipy_allows_a_scalar_s_and_axes(op):
    x, function = noise("rfft", (4, 7, 6)), getattr(scipy.fft, op)
    for keywords in ({"s": 5}, {"axes": 0}, {"s": 9, "axes": 1}, {"s": np.int64(3), "axes": [0]}):
        assert_close(served(function, x, **keywords), function(x, **keywords))


@pytest.mark.parametrize("op", HERMITIAN)
@pytest.mark.parametrize("part", PRECISIONS, ids=str)
def test_hermitian_transforms_agree_with_scipys(op, part):
    x = noise("rfft" if op.startswith("ihfft") else "irfft", (4, 7, 6), part)
    function = getattr(scipy.fft, op)
    assert_close(served(function, x), function(x))
    for pair in lengths_and_axes(op):
        for norm in (None, *NORMS):
            assert_close(served(function, x, *pair, norm), function(x, *pair, norm))


def test_fftconvolve_goes_through_the_back_end():
    a, b = noise("rfft", (200,)), noise("rfft", (57,))
    want = sb.fft.irfft(sb.fft.rfft(a, 256) * sb.fft.rfft(b, 256))
    assert_same_bits(served(scipy.signal.fftconvolve, a, b), want)
    assert not np.array_equal(scipy.signal.fftconvolve(a, b), want)


def test_cosine_transforms_are_left_to_scipy():
    x = noise("rfft", (12,))
    want = scipy.fft.dct(x)
    with pytest.raises(NotImplementedError):
        served(scipy.fft.dct, x)
    with scipy.fft.set_backend(sb.fft.scipy_backend):
        assert_same_bits(scipy.fft.dct(x), want)


def test_a_default_length_that_no_integer_holds():
    with pytest.raises(ValueError, match=r"irfft: .* gives a length of 2\^63 or more"):
        sb.fft.irfft(np.empty((0, 2**62 + 2), np.int8))
