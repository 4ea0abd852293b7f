"""Every entry point, at every operand, reads an unusual array for its values or refuses it."""

import inspect
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask.array as da
import ml_dtypes
import numpy as np
import pytest
import scipy.fft
import scipy.sparse
import torch

import samebits as sb
from checking import verdicts, write_argmax
from samebits._cases import function_named, outputs_of
from samebits._operations import OPERATIONS
from storage import big_endian, packed_field, read_only, unaligned

pytestmark = pytest.mark.filterwarnings("ignore:.*(prototype stage|in beta state)")

# Equal rows, so that a broadcast view can hold the same values.
X = np.tile(np.array([1.5, 7, 0.25, 3], np.float32), (4, 1))
OPERANDS = {"index": np.array([2, 0, 0, 3]), "key": np.array([5, 7])}
ARGUMENTS = {"k": 2, "size": 5}


def accumulated(x):
    total = sb.Accumulator("float32", 4)
    total.add(x)
    return total.result()


def through_scipy(function):
    def call(x):
        with scipy.fft.set_backend(sb.fft.scipy_backend, only=True):
            return function(x)

    return call


def judged(op, count, arguments):
    def call(*arrays):
        return sb.judge(op, arrays[:count], arrays[count:], rules="samebits", **arguments).ok

    return call


def entry_points():
    """Each function with plain operands, by name."""
    for op, operation in OPERATIONS.items():
        function = function_named(op)
        taken = inspect.signature(function).parameters
        arguments = {name: value for name, value in ARGUMENTS.items() if name in taken}
        arguments |= {"dtype": "float16"} if op == "astype" else {}
        inputs = [OPERANDS.get(name, X) for name in operation.inputs]
        yield op, partial(function, **arguments), inputs
        outputs = outputs_of(function(*inputs, **arguments))
        yield f"judge {op}", judged(op, len(inputs), arguments), [*inputs, *outputs]
    yield "matmul with a bias", sb.matmul, [X, X, X]
    yield "diff", lambda a, b: sb.diff(a, b).max_abs, [X, 2 * X]
    yield "digest", lambda x: int(sb.digest(x)[:8], 16), [X]
    yield "to_device", lambda x: sb.to_device(x, "cpu"), [X]
    yield "Accumulator", accumulated, [X]
    for function in (scipy.fft.fft, scipy.fft.hfft, scipy.fft.ihfft):
        yield f"scipy {function.__name__}", through_scipy(function), [X]


class Lender:
    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


class Holder:
    """As a netCDF variable, which turns into a masked array."""

    def __init__(self, x):
        self.x = x

    def __array__(self, dtype=None, copy=None):
        return self.x


class Subclass(torch.Tensor):
    pass


class Wrapper(torch.Tensor):
    """As a slice of a DTensor, which has an offset but no memory."""

    @staticmethod
    def __new__(cls, x):
        x = torch.tensor(x)
        return cls._make_wrapper_subclass(cls, x.shape, x.stride(), 64, dtype=x.dtype)

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return args[0]


def lazy(x):
    """A conjugate or negative view. Integers have neither."""
    tensor = torch.tensor(x)
    if tensor.is_complex():
        return tensor.conj_physical().conj()
    return torch._neg_view(-tensor) if tensor.is_floating_point() else tensor


def broadcast(x):
    return np.broadcast_to(x[0], x.shape) if x.ndim and (x == x[0]).all() else x


def masked(x):
    return np.ma.masked_array(x, np.ones(x.shape, bool))


def masked_tensor(x):
    return torch.masked.masked_tensor(torch.ones(x.shape), torch.ones(x.shape, dtype=bool))


READ = {
    "big-endian": big_endian,
    "unaligned": lambda x: unaligned(x) if x.itemsize > 1 else x,
    "packed": packed_field,
    "read-only": read_only,
    "broadcast": broadcast,
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "lazy": lazy,
    "lazy in a list": lambda x: list(lazy(x)) if x.ndim else x,
    "unaligned tensor": lambda x: torch.from_numpy(unaligned(x)),
    "subclass": lambda x: torch.tensor(x).as_subclass(Subclass),
    "read-only DLPack": lambda x: Lender(read_only(x)),
}
REFUSED = {
    "masked": (masked, "mask"),
    "masked in a list": (lambda x: [[masked(x)]], "mask"),
    "masked in a deque": (lambda x: deque([masked(x)]), "mask"),
    "masked element": (lambda x: [1, np.ma.masked], "mask"),
    "masked by __array__": (lambda x: Holder(masked(x)), "mask"),
    "masked Dask": (lambda x: da.ma.masked_less(da.ones(4), 0), "mask"),
    "MaskedTensor": (masked_tensor, "MaskedTensor"),
    "MaskedTensor in a list": (lambda x: [masked_tensor(x)], "MaskedTensor"),
    "wrapper": (Wrapper, "Wrapper"),
    "memoryless": (lambda x: torch._efficientzerotensor(99)[64:], "without memory"),
    "sparse tensor": (lambda x: torch.tensor(X).to_sparse(), "sparse"),
    "compressed tensor": (lambda x: torch.tensor(X).to_sparse_csr(), "sparse"),
    "SciPy sparse": (lambda x: scipy.sparse.csr_array(X), "csr_array"),
    "object": (lambda x: x.astype(object), "object|expected an array of numbers"),
    "big-endian DLPack": (lambda x: Lender(big_endian(X)), "byte order"),
}


def with_each_operand(store):
    for name, function, plain in entry_points():
        for place, x in enumerate(plain):
            changed = [*plain[:place], store(x), *plain[place + 1 :]]
            yield f"{name}, operand {place}", function, plain, changed


def digests(result):
    return [sb.digest(one) for one in outputs_of(result)]


@pytest.mark.parametrize("kind", READ)
def test_unusual_storage_changes_no_result(kind):
    for where, function, plain, changed in with_each_operand(READ[kind]):
        assert digests(function(*changed)) == digests(function(*plain)), where


@pytest.mark.parametrize("kind", REFUSED)
def test_what_would_be_misread_is_refused(kind):
    store, words = REFUSED[kind]
    for where, function, _, changed in with_each_operand(store):
        with pytest.raises(TypeError, match=rf"^[\w.]+: .*({words})"):
            function(*changed)
            pytest.fail(where)


def with_out():
    for op, operation in OPERATIONS.items():
        if "out" in inspect.signature(function := function_named(op)).parameters:
            inputs = [X] * len(operation.inputs)
            yield function, inputs, function(*inputs)


@pytest.mark.parametrize("kind", ["big-endian", "unaligned", "packed", "read-only", "lazy"])
def test_an_out_that_cannot_be_written_in_place_is_refused(kind):
    for function, inputs, result in with_out():
        with pytest.raises(ValueError, match=r"^\w+: out "):
            function(*inputs, out=READ[kind](result))


@pytest.mark.parametrize("kind", ["masked", "MaskedTensor", "wrapper", "sparse tensor", "object"])
def test_an_out_that_would_be_misread_is_refused(kind):
    store, words = REFUSED[kind]
    for function, inputs, result in with_out():
        with pytest.raises(TypeError, match=words):
            function(*inputs, out=store(result))


@pytest.mark.parametrize("store", [big_endian, unaligned, packed_field, read_only])
def test_bfloat16_in_unusual_storage(store):
    assert sb.astype(store(X.astype(ml_dtypes.bfloat16)), "float32").tolist() == X.tolist()


@pytest.mark.parametrize("op", sb.dask.__all__)
@pytest.mark.parametrize("chunks", [2, 40])
def test_dask_chunks(op, chunks):
    x = np.tile(X.ravel(), 5)

    def compute(store):
        stored = da.from_array(x, chunks).map_blocks(store, meta=x[:0])
        return da.compute(*outputs_of(getattr(sb.dask, op)(stored)), scheduler="sync")

    for store in (big_endian, unaligned, read_only):
        assert digests(compute(store)) == digests(getattr(sb, op)(x))
    with pytest.raises(TypeError, match="mask"):
        compute(masked)


def test_a_list_that_holds_itself_is_refused():
    x = []
    x += [x, x]
    with pytest.raises(ValueError, match=r"^sum: .*nested"):
        sb.sum(x)


def test_check_does_not_see_through_a_mask(check):
    write_argmax("return np.ma.masked_array(np.argmax(x, axis), True)", types=("bool",))
    report = check.report("backend.py --ops argmax", 1)
    assert verdicts(report, "argmax")["bool"] == "crashed"


def test_more_elements_than_32_bits_count():
    far = 2**32 + 5
    x = np.zeros(far + 10, np.int8)  # Pages that are only read take no memory.
    x[[3, far]] = 1, 7
    assert (sb.argmax(x), sb.max(x)) == (far, 7)
    assert sb.mode(x, return_counts=True) == (0, far + 9, far + 8)
    assert sb.sum(x) == sb.sum(x[far :: 3 - far]) == 8
    assert sb.judge("argmax", x, far % 2**32).verdict == "wrong"


def test_every_entry_point_from_many_threads():
    calls = [partial(function, *plain) for _, function, plain in entry_points() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(lambda call: digests(call()), calls))
    assert got == [digests(call()) for call in calls]
