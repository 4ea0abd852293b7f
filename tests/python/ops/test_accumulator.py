"""An Accumulator gives the bits of one exact sum however it is fed, and its bytes are canonical."""

import copy
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from inputs import (
    COMPLEX,
    FLOAT32,
    FLOAT64,
    FLOATS,
    THREADS,
    TYPES,
    largest,
)
from oracle import assert_same_bits
from oracle.accumulator import (
    MINUS_INFINITY,
    MINUS_ZERO,
    NAN,
    PLUS_INFINITY,
    POSITIVE,
    ZERO,
    encode,
    header,
    number,
    sealed,
)
from terms import hard, hard_rows, varied

# Files that users keep. These must open, with these results, in every release.
VERSION_1 = [
    (
        np.array([100, 1e-5, 1e-5], np.float32),
        (),
        False,
        "53424143430107666c6f617433320000030000000000000002030200006bf12900800c396432366333396666"
        "33393762353663",
    ),
    (
        np.array([[-0.0, 1, np.inf, -np.inf, np.nan], [-0.0, -1, 1, 1, 1]], np.float16),
        (5,),
        False,
        "53424143430107666c6f61743136000105000000000000000200000000000000000104050633326435353062"
        "633763643135616239",
    ),
    (
        np.array([1 - 2j, 0.5 + 0.25j]),
        (),
        True,
        "5342414343010a636f6d706c6578313238010002000000000000000221010000060002430114000000032101"
        "000007000243014100000062343163613435393632643430616532",
    ),
    (
        np.array([[-128, 7], [-128, 9]], np.int8),
        (2,),
        True,
        "53424143430104696e7438010102000000000000000200000000000000030001000100000200010080000002"
        "0001100000000200018200000065633861636364666238363336306331",
    ),
    (
        np.empty(0, bool),
        (),
        False,
        "53424143430104626f6f6c000000000000000000000064376661653561656562393436383361",
    ),
]


def filled(x, shape=(), squares=True):
    accumulator = sb.Accumulator(x.dtype, shape, squares=squares)
    accumulator.add(x)
    return accumulator


def assert_holds(accumulator, x, **arguments):
    """Require every statistic of the terms along the first axis of x."""
    assert accumulator.count == len(x)
    assert_same_bits(accumulator.result(**arguments), oracle.sum(x, 0, **arguments), "sum")
    for op in ("mean", "norm", "var", "std"):
        got = getattr(accumulator, op)(**arguments)
        assert_same_bits(got, getattr(oracle, op)(x, 0, **arguments), op)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
@pytest.mark.parametrize("length", [1, 3, 131])
def test_results_and_bytes_of_hard_rows(dtype, length):
    x = hard_rows(dtype, length).T
    shape = x.shape[1:]
    for squares in (False, True):
        data = filled(x, shape, squares).to_bytes()
        assert data == encode(x, shape, squares)
        read = sb.Accumulator.from_bytes(data)
        assert (read.dtype, read.shape, read.squares) == (dtype.name, shape, squares)
        assert_same_bits(read.result(), oracle.sum(x, 0))
    assert_holds(filled(x, shape), x)
    assert_holds(read, x)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_no_sharding_or_order_of_merging_changes_a_byte(dtype):
    x = hard_rows(dtype, 90).T
    shape, rng = x.shape[1:], np.random.default_rng(0)
    want = encode(x, shape, squares=True)
    for _ in range(4):
        shards = np.split(rng.permutation(x), np.sort(rng.integers(0, 91, 12)))
        pending = [filled(shard, shape) for shard in shards]
        while len(pending) > 1:
            rng.shuffle(pending)
            travelled = sb.Accumulator.from_bytes(pending.pop().to_bytes())
            pending[0].merge(travelled)
        assert pending[0].to_bytes() == want
    one_by_one = sb.Accumulator(dtype, shape, squares=True)
    for term in x[::-1]:
        one_by_one.add(term)
    assert one_by_one.to_bytes() == want


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_many_terms_on_any_device_with_any_threads(device, set_threads, dtype):
    x = hard(dtype, (40_001, 5), axis=0)
    want = sb.sum(x, 0, device="cpu:reference"), sb.var(x, 0, device="cpu:reference")
    forms = set()
    for threads, layout in itertools.product(THREADS, "CF"):
        set_threads(threads)
        accumulator = sb.Accumulator(dtype, 5, squares=True)
        accumulator.add(sb.to_device(np.asarray(x, order=layout), device))
        assert_same_bits((accumulator.result(), accumulator.var()), want)
        forms.add(accumulator.to_bytes())
    assert len(forms) == 1


@pytest.mark.parametrize("dtype", [FLOAT32, COMPLEX[0], np.dtype(np.uint8)], ids=str)
@pytest.mark.parametrize(
    ("given", "shape"),
    [
        ((), ()),
        ((0,), ()),
        ((4, 5, 3), ()),
        ((2, 3), (2, 3)),
        ((4, 5, 2, 3), (2, 3)),
        ((0, 2, 3), (2, 3)),
        ((4, 0), (0,)),
    ],
)
def test_add_sums_over_the_leading_axes(dtype, given, shape):
    x = varied(dtype, given[::-1]).T
    accumulator = sb.Accumulator.from_bytes(filled(x, shape).to_bytes())
    assert accumulator.to_bytes() == encode(x, shape, squares=True)
    count = int(np.prod(given[: len(given) - len(shape)]))
    assert_holds(accumulator, x.reshape(count, *shape))


def test_no_terms_are_not_a_positive_zero():
    accumulator = sb.Accumulator("float32")
    assert_same_bits(accumulator.result(), np.array(0, np.float32))
    accumulator.add(-0.0)
    accumulator.merge(sb.Accumulator("float32"))
    accumulator.add([])
    assert_same_bits(accumulator.result(), np.array(-0.0, np.float32))


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype(np.int64)], ids=str)
def test_dtype_and_correction_leave_the_sums_as_they_are(dtype):
    x = hard_rows(dtype, 19).T
    accumulator = filled(x, x.shape[1:])
    for result_type in FLOATS:
        assert_holds(accumulator, x, dtype=result_type)
    for op, correction in itertools.product(["var", "std"], [1, 0.5, 19]):
        got = getattr(accumulator, op)(correction=correction)
        assert_same_bits(got, getattr(oracle, op)(x, 0, correction=correction))
    assert accumulator.to_bytes() == encode(x, x.shape[1:], squares=True)


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype(np.int64), np.dtype(np.uint64)], ids=str)
def test_the_most_terms_of_the_largest_size(dtype):
    top = np.iinfo(dtype).max if dtype.kind in "iu" else largest(dtype)
    x = np.array([[top, top], [top, 0 if dtype.kind == "u" else -top]], dtype)
    accumulator = filled(x, (2,))
    for _ in range(61):
        accumulator.merge(accumulator)
    data = accumulator.to_bytes()
    read = sb.Accumulator.from_bytes(data)
    assert read.count == 2**62
    assert_same_bits((read.mean(), read.std()), (oracle.mean(x, 0), oracle.std(x, 0)))
    with pytest.raises(ValueError, match=r"2\^63"):
        accumulator.merge(read)
    assert accumulator.to_bytes() == data


def test_copies_and_merged_accumulators_go_their_own_ways():
    first = filled(np.array([1.0, 2.0]))
    others = [pickle.loads(pickle.dumps(first)), copy.copy(first), copy.deepcopy(first)]
    others.append(sb.Accumulator("float64", squares=True))
    others[-1].merge(first)
    first.add(4)
    assert_holds(first, np.array([1.0, 2.0, 4.0]))
    for other in others:
        assert_holds(other, np.array([1.0, 2.0]))


def test_a_pickle_names_nothing_private():
    assert b"samebits._" not in pickle.dumps(sb.Accumulator("float32"))


def test_threads_may_share_one():
    x = varied(FLOAT64, (200, 50, 3))
    shared = sb.Accumulator("float64", 3, squares=True)
    with ThreadPoolExecutor(8) as pool:
        added = pool.map(shared.add, x[:100])
        merged = pool.map(lambda batch: shared.merge(filled(batch, (3,))), x[100:])
        list(itertools.chain(added, merged))
    assert shared.to_bytes() == encode(x, (3,), squares=True)


def test_python_numbers_take_its_type_and_tensors_keep_theirs():
    accumulator = sb.Accumulator(torch.float32)
    accumulator.add([100, 1e-5])
    accumulator.add(torch.tensor(1e-5))
    assert_same_bits(accumulator.result(), np.array(100.000023, np.float32))
    assert repr(accumulator) == "<Accumulator float32[] of 3 terms>"


@pytest.mark.parametrize(
    ("method", "argument", "error", "named"),
    [
        ("add", np.ones(2, np.int16), TypeError, "int8.*int16"),
        ("add", np.ones((2, 3), np.int8), ValueError, "shape"),
        ("add", np.ones((2, 1), np.int8), ValueError, "shape"),
        ("add", 1, ValueError, "shape"),
        ("add", [1, 128], ValueError, "int8"),
        ("add", [1, 1.5], ValueError, "int8"),
        ("merge", sb.Accumulator("uint8", 2), TypeError, "int8.*uint8"),
        ("merge", sb.Accumulator("int8", (1, 2)), ValueError, "1, ?2"),
        ("merge", sb.Accumulator("int8", 2, squares=True), ValueError, "with squares"),
        ("merge", np.ones(2, np.int8), TypeError, "ndarray"),
    ],
)
def test_an_error_leaves_it_unchanged(method, argument, error, named):
    x = np.array([[1, -2]], np.int8)
    accumulator = filled(x, (2,), squares=False)
    with pytest.raises(error, match=f"^Accumulator.{method}: .*{named}"):
        getattr(accumulator, method)(argument)
    assert accumulator.to_bytes() == encode(x, (2,))


@pytest.mark.parametrize(
    ("call", "error", "named"),
    [
        (lambda: sb.Accumulator("float24"), TypeError, "float24"),
        (lambda: sb.Accumulator(None), TypeError, "dtype"),
        (lambda: sb.Accumulator("float32", -1), ValueError, "-1"),
        (lambda: sb.Accumulator("float32", 1.5), TypeError, "size"),
        (lambda: sb.Accumulator("float32", (1,) * 33), ValueError, "32"),
        (lambda: sb.Accumulator("float32").norm(), ValueError, "squares"),
        (lambda: sb.Accumulator("float32").var(), ValueError, "squares"),
        (lambda: sb.Accumulator("float32").std(), ValueError, "squares"),
        (lambda: sb.Accumulator("float32").result(dtype="int64"), TypeError, "int64"),
        (lambda: sb.Accumulator("bool", squares=True).var(correction=-1), ValueError, "correction"),
    ],
)
def test_bad_arguments(call, error, named):
    with pytest.raises(error, match=f"^Accumulator.*{named}"):
        call()


@pytest.mark.parametrize(("x", "shape", "squares", "digits"), VERSION_1, ids=range(len(VERSION_1)))
def test_version_1_keeps_opening(x, shape, squares, digits):
    data = bytes.fromhex(digits)
    assert encode(x, shape, squares) == data
    for kind in (bytes, bytearray, memoryview):
        read = sb.Accumulator.from_bytes(kind(data))
        assert (read.count, read.squares) == (len(x), squares)
        assert_same_bits(read.result(), oracle.sum(x, 0))
    if squares:
        assert_holds(read, x)


def assert_refused(data, named=""):
    with pytest.raises(ValueError, match=f"^Accumulator.from_bytes: .*{named}"):
        sb.Accumulator.from_bytes(data)


def test_every_cut_and_every_flipped_bit_is_refused():
    data = encode(varied(FLOAT32, (5, 2)), (2,), squares=True)
    assert_refused(data + b"\0")
    for at in range(len(data)):
        assert_refused(data[:at])
        for bit in range(8):
            assert_refused(data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :])
    # With a fresh checksum, only the parser can tell.
    for at in range(len(data) - 16):
        assert_refused(sealed(data[:at]))


IMPOSSIBLE = {
    "version 0": (header("int8", (), 1, version=0) + ZERO, "version 0"),
    "version 2": (header("int8", (), 1, version=2) + ZERO, "version 2"),
    "another format": (b"\x93NUMPY" + bytes(30), "SBACC"),
    "unknown type": (header("float24", (), 1) + ZERO, "type"),
    "squares neither yes nor no": (header("int8", (), 1, squares=2) + ZERO * 2, "not a valid"),
    "rank 33": (header("int8", (1,) * 33, 1) + ZERO, "32"),
    "vast shape": (header("float64", (2**40,), 1) + ZERO, "too short"),
    "shape that overflows": (header("float64", (2**32, 2**32), 1) + ZERO, ""),
    "count of 2^63": (header("int8", (), 2**63) + ZERO, r"2\^63"),
    "extra number": (header("int8", (), 1) + ZERO * 2, "extra"),
    "unknown kind": (header("float32", (), 1) + b"\7", "kind 7"),
    "sum of no terms": (header("float32", (), 0) + number(1), "kind"),
    "integer NaN": (header("int8", (), 1) + NAN, "kind"),
    "integer -0": (header("int8", (), 1) + MINUS_ZERO, "kind"),
    "negative unsigned": (header("uint8", (), 1) + number(-1), "kind"),
    "negative squares": (header("int8", (), 2, True) + ZERO + number(-2), "kind"),
    "squares of -inf": (header("float32", (), 1, True) + MINUS_INFINITY * 2, "kind"),
    "no digits": (header("int8", (), 1) + POSITIVE + b"\0\0", "shortest"),
    "leading zero": (header("int64", (), 1) + POSITIVE + b"\0\2\1" + bytes(7), "shortest"),
    "trailing zero": (header("int64", (), 1) + POSITIVE + b"\0\2\0\0\0\0\1\0\0\0", "shortest"),
    "beyond the digits": (header("float32", (), 1) + number(2 ** (32 * 255)), "digits"),
    "too large": (header("uint8", (), 1) + number(1000), "too large"),
    "negative variance": (header("int8", (), 2, True) + number(10) + number(49), "too small"),
    "finite squares of inf": (header("float32", (), 1, True) + PLUS_INFINITY + ZERO, "finite"),
}


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_impossible_bytes_with_a_right_checksum_are_refused(name):
    body, named = IMPOSSIBLE[name]
    assert_refused(sealed(body), named)
