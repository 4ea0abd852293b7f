"""The float8 and float4 types: casts, each kind of array, and the refusal of everything else."""

import jax.numpy as jnp
import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from inputs import FLOATS, INTEGERS, LAYOUTS, TYPES
from oracle import assert_same_bits
from oracle.storage_types import decode, ladder
from samebits._operations import OPERATIONS
from storage import from_torch, to_torch
from storage_inputs import (
    E2M1,
    E4M3,
    E4M3UZ,
    E5M2,
    E5M2UZ,
    E8M0,
    INF,
    NAN,
    STORAGE,
    each_float8,
    each_type,
    every_code,
    hard_inputs,
)


def assert_same_values(got, want):
    assert got.dtype == want.dtype
    got, want = decode(got), decode(want)
    assert np.array_equal(got, want, equal_nan=True)
    assert np.array_equal(np.signbit(got), np.signbit(want))


@each_type
def test_the_oracle_agrees_with_ml_dtypes(dtype):
    codes = every_code(dtype)
    assert np.array_equal(decode(codes), codes.astype(np.float64), equal_nan=True)
    x = hard_inputs(np.dtype(np.float32), dtype)
    # ml_dtypes makes either zero of a NaN, by its sign.
    x = x[~(np.isnan(x) & np.signbit(x))] if dtype == E2M1 else x
    with np.errstate(all="ignore"):
        assert_same_values(oracle.astype(x, dtype), x.astype(dtype))


@each_float8
def test_pytorch_agrees_on_numbers_in_range(dtype):
    x = hard_inputs(np.dtype(np.float32), dtype)
    x = x[(x >= 2.0**-126 if dtype == E8M0 else True) & (abs(x) <= float(ladder(dtype.name)[-2]))]
    theirs = torch.from_numpy(x).to(getattr(torch, dtype.name))
    assert_same_bits(sb.astype(x, dtype), from_torch(theirs))


@each_type
def test_every_code_to_every_type(dtype, assert_matches_oracle):
    for target in [*TYPES, *STORAGE]:
        assert_matches_oracle("astype", np.arange(256, dtype=np.uint8).view(dtype), dtype=target)


@each_type
def test_every_tie_and_its_neighbours_from_every_real_type(dtype, assert_matches_oracle):
    for source in [np.dtype(bool), *INTEGERS, *FLOATS]:
        assert_matches_oracle("astype", hard_inputs(source, dtype), dtype=dtype)


@each_type
def test_every_16_bit_value_and_random_wider_ones(dtype, fast_device):
    bits = np.random.default_rng(0).integers(0, 2**64, 2**16, np.uint64)
    for source in [*INTEGERS, *FLOATS]:
        x = (np.arange(2**16, dtype=np.uint16) if source.itemsize == 2 else bits).view(source)
        want = sb.astype(x, dtype, device="cpu:reference")
        assert_same_bits(sb.astype(x, dtype, device=fast_device), want, str(source))


@pytest.mark.parametrize(
    ("dtype", "codes"),
    [
        (E4M3, "7f 7f 7f 7f 7f 00 80 00 80 b8"),
        (E5M2, "7e 7c fc 7c fc 00 80 00 80 bc"),
        (E4M3UZ, "80 80 80 80 80 00 00 00 00 c0"),
        (E5M2UZ, "80 80 80 80 80 00 00 00 00 c0"),
        (E8M0, "ff ff ff ff ff ff ff 00 ff ff"),
        (E2M1, "08 07 0f 07 0f 00 08 00 08 0a"),
    ],
    ids=str,
)
def test_the_special_values_of_the_manual(dtype, codes, device):
    x = np.array([-NAN, INF, -INF, 1e300, -1e300, 0.0, -0.0, 1e-300, -1e-300, -1])
    assert sb.astype(x, dtype, device=device).tobytes().hex(" ") == codes


def test_one_rounding_where_float32_would_make_a_tie(device):
    assert sb.astype([1.0625 + 2**-40], E4M3, device=device).item() == 1.125
    assert sb.astype([3 * 2**60 - 1], E8M0, device=device).item() == 2.0**61


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(layout, assert_matches_oracle):
    x = np.random.default_rng(1).normal(size=(6, 7, 37)).astype(np.float32)
    assert_matches_oracle("astype", layout(x), dtype=E4M3)
    assert_matches_oracle(
        "astype", layout(x.astype(E5M2).view(np.uint8)).view(E5M2), dtype=np.complex64
    )


@pytest.mark.parametrize("shape", [(), (1,), (0, 3)])
def test_one_element_or_none(shape, assert_matches_oracle):
    assert_matches_oracle("astype", np.full(shape, 2.75), dtype=E2M1)
    assert_matches_oracle("astype", np.full(shape, 2.75, E4M3), dtype=np.int16)


@each_type
def test_on_a_device(dtype, device):
    codes = every_code(dtype).reshape(4, -1).T
    there = sb.to_device(codes, device)
    assert there.dtype == dtype.name
    assert_same_bits(there.numpy(), codes)
    assert sb.digest(there) == oracle.digest(codes)
    assert_same_bits(sb.astype(there, "float16").numpy(), oracle.astype(codes, np.float16))


@each_float8
def test_pytorch_and_dlpack(dtype):
    codes = every_code(dtype)
    wide = sb.astype(to_torch(codes), torch.float32)
    assert_same_bits(from_torch(wide), oracle.astype(codes, np.float32))
    back = sb.astype(wide, getattr(torch, dtype.name))
    assert_same_values(from_torch(back), codes)
    assert_same_bits(from_torch(torch.from_dlpack(sb.to_device(codes, "cpu"))), codes)


@each_type
def test_jax(dtype):
    codes = every_code(dtype)
    wide = sb.astype(jnp.asarray(codes), "float64")
    assert_same_bits(np.asarray(wide), oracle.astype(codes, np.float64))
    back = sb.astype(wide, getattr(jnp, dtype.name))
    assert isinstance(back, jnp.ndarray)
    assert_same_values(np.asarray(back), codes)


def test_pytorch_packs_float4_in_pairs_along_the_last_axis():
    x = torch.tensor([[0.5, -6, 2, 1], [0, 3, -1.5, 4]])
    packed = sb.astype(x, "float4_e2m1fn")
    assert packed.dtype == torch.float4_e2m1fn_x2
    assert packed.view(torch.uint8).tolist() == [[0xF1, 0x24], [0x50, 0x6B]]
    assert torch.equal(sb.astype(packed, "float32"), x)
    assert sb.digest(packed) == oracle.digest(x.numpy().astype(E2M1))
    assert torch.equal(sb.astype(sb.astype(x.T, "float4_e2m1fn"), "float32"), x.T)
    with pytest.raises(ValueError, match=r"^astype: .*even length.*\(2, 3\)"):
        sb.astype(x[:, :3], "float4_e2m1fn")


def test_bare_dlpack_refuses_float4_both_ways():
    class Producer:
        array = jnp.ones(4, jnp.float4_e2m1fn)
        __dlpack__, __dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    with pytest.raises(TypeError, match=r"^astype: DLPack packs"):
        sb.astype(Producer(), "float32")
    with pytest.raises(BufferError, match="DLPack packs"):
        sb.to_device(every_code(E2M1), "cpu").__dlpack__()


@each_type
@pytest.mark.parametrize("op", sorted(OPERATIONS.keys() - {"astype"}))
def test_other_operations_ask_for_astype(op, dtype):
    function = getattr(sb.fft if "fft" in op else sb, op)
    names = OPERATIONS[op].inputs
    arguments = dict.fromkeys(OPERATIONS[op].required, 1)
    plain = {"index": np.arange(2), "key": np.zeros(2, np.uint64)}
    plain = [plain.get(name, np.ones((2, 2), np.float32)) for name in names]
    calls = [
        ([x.astype(dtype) if i in chosen else x for i, x in enumerate(plain)], arguments)
        for chosen in [range(len(names)), *([i] for i in range(len(names)))]
        if not {"index", "key"}.issuperset(names[i] for i in chosen)
    ]
    if "dtype" in OPERATIONS[op].flags:
        calls.append((plain, {**arguments, "dtype": dtype}))
    if op == "random_bits":
        with pytest.raises(TypeError, match=dtype.name):
            function(np.ones(2, dtype), 1)
    for inputs, keywords in calls:
        with pytest.raises(TypeError, match=f"^{op}: .*{dtype.name}.*with astype"):
            function(*inputs, **keywords)


def test_nor_is_a_storage_type_an_index_an_out_or_accumulated():
    x, codes = np.ones(2, np.float32), np.ones(2, E4M3)
    for call in [
        lambda: sb.index_add(x, codes, x),
        lambda: sb.add(x, x, out=codes),
        lambda: sb.add(codes, 1),
        lambda: sb.cumsum(x, out=codes),
        lambda: sb.matmul(x[None], x[:, None], bias=codes[:1]),
        lambda: sb.Accumulator(E4M3),
        lambda: sb.Accumulator("float32").add(codes),
        lambda: sb.astype(np.ones(2, np.complex64), E4M3),
    ]:
        with pytest.raises(TypeError, match="float8_e4m3fn"):
            call()
