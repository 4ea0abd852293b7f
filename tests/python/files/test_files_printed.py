"""Text that NumPy, PyTorch and Python really print, and the precision claimed for it."""

import io
import json
import pickle
import sys
from decimal import Decimal

import ml_dtypes
import numpy as np
import pytest
import torch

import samebits as sb
from oracle import assert_same_bits
from samebits._printed import Printing

EXACT_TYPES = ["bool", "int8", "uint8", "int16", "int32", "int64", "uint64"]
INEXACT_TYPES = ["float16", "float32", "float64", "complex64", "complex128"]
SHAPES = [(), (1,), (3,), (40,), (2, 1, 9)]
NUMPY_OPTIONS = [
    {},
    {"precision": 3},
    {"precision": 4, "suppress": True, "linewidth": 40},
    {"precision": 5, "floatmode": "fixed", "sign": "+"},
    {"floatmode": "unique", "sign": " "},
    {"floatmode": "maxprec_equal"},
    {"legacy": "1.13"},
    {"formatter": {"float": "{:.3g}".format}},
]
TORCH_OPTIONS = [{}, {"precision": 2}, {"precision": 10}, {"sci_mode": False}, {"sci_mode": True}]


@pytest.fixture
def read(tmp_path):
    def load_text(text, key="", suffix="txt", **description):
        (tmp_path / f"x.{suffix}").write_text(text)
        return sb.load(f"{tmp_path}/x.{suffix}{key}", **description)

    return load_text


def samples(dtype):
    """Narrow and wide ranges, since they decide the notation, and values that are not finite."""
    random = np.random.default_rng(0)

    def part(shape, scale, decades):
        x = random.standard_normal(shape) * scale * 10 ** random.uniform(-decades, 0, shape)
        return np.where(random.random(shape) < 0.1, random.choice([0, np.nan, -np.inf], shape), x)

    for shape in SHAPES:
        for scale, decades in [(1, 0), (300, 1), (1e-4, 0), (1e4, 9)]:
            x = part(shape, scale, decades).astype(dtype)
            if x.dtype.kind == "c":
                x.imag = part(shape, random.choice([scale, 1e-9, 1e3]), decades)
            yield x


def assert_honest(loaded, x, text, *, may_look_exact=False):
    """Each true value lies within half a printed unit, and the rounding to the type, of ours.

    A few short numbers can look exact though they were rounded, and so can a coarse format.
    """
    assert loaded.shape == x.shape, text
    printing = getattr(loaded, "printing", None)
    for part, true_part in [(loaded.real, x.real), (loaded.imag, x.imag)]:
        got, true = (np.array(values, np.float64).ravel() for values in (part, true_part))
        finite = np.isfinite(true)
        np.testing.assert_array_equal(got[~finite], true[~finite], text)
        got, true = got[finite], true[finite]
        if np.all(got % 1 == 0) and (printing is None or not got.any()):
            allowed = 0.5  # Whole numbers alone count as exact, whatever they were rounded from.
        elif printing is None:
            allowed = 0.5 if may_look_exact or x.size <= 3 else 0
        else:
            magnitudes = [10.0 ** Decimal(f"{value:.5e}").adjusted() * bool(value) for value in got]
            unit = 10.0**-printing.decimals * np.array(magnitudes if printing.scientific else 1)
            limits = ml_dtypes.finfo(part.dtype)
            spacing = np.maximum(abs(got), float(limits.tiny)) * float(limits.eps)
            allowed = unit * 0.500001 + spacing / 2
        assert np.all(abs(got - true) <= allowed), text


@pytest.mark.parametrize("options", NUMPY_OPTIONS, ids=lambda options: "-".join(options))
@pytest.mark.parametrize("dtype", INEXACT_TYPES)
def test_numpy_floats(read, dtype, options):
    for x in samples(dtype):
        with np.printoptions(**options):
            bare, named = str(x), repr(x)
        loaded = read(named)
        assert loaded.dtype == dtype or "formatter" in options
        is_coarse = options.get("suppress") and abs(x[np.isfinite(x)]).max(initial=0) < 0.01
        assert_honest(loaded, x, named, may_look_exact=is_coarse)
        assert_honest(read(bare, dtype=dtype), x, bare, may_look_exact=is_coarse)
        if not options:
            assert_honest(read(bare), x, bare)


@pytest.mark.parametrize("options", TORCH_OPTIONS, ids=str)
@pytest.mark.parametrize("dtype", [*INEXACT_TYPES, "bfloat16"])
def test_torch_floats(read, dtype, options):
    for x in samples(dtype):
        wide = torch.from_numpy(x.astype("float32" if dtype == "bfloat16" else dtype))
        with torch._tensor_str.printoptions(**options):
            text = repr(wide.to(getattr(torch, dtype)))
        loaded = read(text)
        assert loaded.dtype == dtype
        assert_honest(loaded, x, text)


@pytest.mark.parametrize("form", ["%.18e", "%.4f", "%g", "%.3g", "%10.2e", "%s"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_savetxt(read, dtype, form):
    for x in samples(dtype):
        if x.dtype.kind == "c" and form == "%10.2e":
            form = "%.2e"
        text = io.StringIO()
        np.savetxt(text, np.atleast_2d(x.squeeze()), form, header="2 rows")
        assert_honest(read(text.getvalue(), dtype=dtype, shape=x.shape), x, text.getvalue())


@pytest.mark.parametrize("decimals", [4, 6, 30])
def test_python_lists_and_json(read, decimals):
    for x in samples("float64"):
        rounded = np.vectorize(lambda value: round(float(value), decimals))(x).tolist()
        is_coarse = abs(x[np.isfinite(x)]).max(initial=0) < 10 ** (3 - decimals)
        assert_honest(read(str(rounded)), x, str(rounded), may_look_exact=is_coarse)
        text = json.dumps(rounded, indent=1)
        assert_same_bits(np.asarray(read(text, suffix="json")), np.array(rounded))
        assert read(text, suffix="json").printing is None
        assert_honest(read(text, suffix="json", decimals=decimals), x, text)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int32], ids=str)
def test_libtorch(read, capfd, dtype):
    """TorchScript prints as C++ does: in slices, in groups of columns, and with a factor."""
    show = torch.jit.CompilationUnit("def show(x):\n    print(x)\n").show
    for shape in [(), (3,), (2, 30), (2, 2, 13), (2, 1, 2, 2)]:
        for scale, offset in [(1, 0), (1e-3, 2e-3), (1e5, 5e5), (1e-9, 0)]:
            x = np.random.default_rng(0).standard_normal(shape) * scale + offset
            tensor = torch.tensor(x).to(dtype)
            show(tensor)
            text = capfd.readouterr().out
            loaded = read(f"out: {text}")
            assert loaded.dtype == tensor.numpy().dtype
            assert_honest(loaded, tensor.numpy(), text)


def test_numpy_bfloat16(read):
    for x in samples("bfloat16"):
        assert_same_bits(np.asarray(read(repr(x))), x)


@pytest.mark.parametrize("dtype", EXACT_TYPES)
def test_integers_and_truth_values_are_exact(read, dtype):
    limits = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for shape in [*SHAPES, (0,), (2, 0, 3)]:
        x = np.random.default_rng(0).integers(*limits, shape, dtype, endpoint=True)
        assert_same_bits(read(repr(x)), x)
        assert_same_bits(read(repr(torch.from_numpy(x))), x)
        if x.size:
            assert_same_bits(read(str(x), dtype=dtype), x)
            assert read(str(x.tolist())).tolist() == x.tolist()


@pytest.mark.parametrize("dtype", [*EXACT_TYPES, *INEXACT_TYPES])
def test_numpy_scalars_are_exact(read, dtype):
    x = np.array([[7.123456789, 0.1], [100, 0]]).astype(dtype)
    for value, text in [(x[0, 0], repr(x[0, 0])), (x, str([list(row) for row in x]))]:
        loaded = read(text)
        assert_same_bits(np.asarray(loaded), np.asarray(value))
        assert getattr(loaded, "printing", None) is None


def test_every_finite_float16_survives_numpys_text(read):
    x = np.arange(0x7C00, dtype=np.uint16).view(np.float16)
    with np.printoptions(threshold=sys.maxsize):
        assert_same_bits(np.asarray(read(str(x), dtype="float16")), x)


@pytest.mark.parametrize(
    ("text", "dtype", "printing"),
    [
        ("tensor([1.5000, -0.7080])", None, (4, False)),
        ("tensor([3.0000, 1.0000])", None, (4, False)),
        ("tensor([1.2345e-06, 0.0000e+00])", None, (4, True)),
        ("tensor([3., inf])", None, None),
        ("[3.0, 4]", None, None),
        ("array([100.        ,   0.12345678])", None, (8, False)),
        ("[ 0.3645 -2.512   0.0123]", "float16", (4, False)),
        ("[ 0.3645 -2.512   0.0123]", None, (3, False)),
        ("[ 0.3645 -2.512   1.25  ]", "float16", None),
        ("0.00123457 123.457 1.5", "float64", (5, True)),
        ("1.5e-30 1.23457", "float64", (5, True)),
        ("[12.3457, 0.5, 0.0, 0.0012]", "float64", (4, False)),
        ("1.23456789e-01 0.00000000e+00", "float32", None),
        ("1.23456789e-01 0.00000000e+00", "float64", (8, True)),
        ("[0.1, 0.30000000000000004]", None, None),
        ("tensor([0.5000+1.2345e-09j])", None, (3, True)),
        ("0.5 1.5 0.001", None, None),
        ("1 2 1e-07", None, None),
        ("0.125 0.375", None, None),
        ("0.50 1.25", None, (2, False)),
        ("2.718 7.389", None, (3, False)),
        ("0.000012 0.000031", None, (6, False)),
        ("0x1.99999ap-4", None, None),
        ("0.01 *\n 1.1535\n 1.2417\n[ CPUDoubleType{2} ]", None, (6, False)),
    ],
)
def test_the_precision_is_as_fine_as_the_text_shows(read, text, dtype, printing):
    assert read(text, dtype=dtype).printing == (printing and Printing(*printing))


@pytest.mark.parametrize(
    ("text", "dtype", "value"),
    [
        ("1.00000005960464477539062500000001", "float32", 1 + 2.0**-23),
        ("1.000000059604644775390625", "float32", 1),
        ("-1.00000017881393432617187499999999", "float32", -1 - 2.0**-23),
        ("1.00048828125000000000001", "float16", 1 + 2.0**-10),
        ("1.0039062500001", "bfloat16", 1 + 2.0**-7),
        ("65519.99999999999999999", "float16", 65504),
        ("-1.7977e+308", "float64", -sys.float_info.max),
        ("9.007199254740993e+15", "int64", 2**53 + 1),
        ("18446744073709551615", None, 2**64 - 1),
    ],
)
def test_text_is_rounded_once(read, text, dtype, value):
    assert read(text, dtype=dtype).item() == value


def test_named_results_and_tuples_have_keys(read):
    x = torch.tensor([[1.5, 2.5], [4.0, 3.0]], requires_grad=True)
    values, indices = np.float32([2.5, 4]), np.array([1, 0])
    for printed, keys in [
        (torch.max(x, 1), ("values", "indices")),
        (tuple(torch.max(x, 1)), ("0", "1")),
        ([values, indices], ("0", "1")),
        ({"out": {"v": values, "name": "a b", 3: indices}}, ("out.v", "out.3")),
        (sb.mode(np.float32([[2.5, 2.5], [4, 5]])), ("values", "indices")),
        (f"best: {values!r}\nat = {indices}", ("best", "at")),
    ]:
        got = tuple(np.asarray(read(str(printed), f":{key}")) for key in keys)
        assert_same_bits(got, (values, indices))


def test_what_frameworks_print_around_the_elements(read):
    x = np.float32([[1.5, -2]])
    for text in [
        repr(torch.nn.Parameter(torch.from_numpy(x))),
        repr(torch.from_numpy(x).requires_grad_() + 0),
        "tensor([[ 1.5000, -2.0000]], device='cuda:0',\n  grad_fn=<torch::autograd::CopySlices>)",
        "Array([[ 1.5, -2. ]], dtype=float32, weak_type=True)",
        "torch.tensor([[1.5, -2]], dtype=torch.float)",
        repr(x.astype(">f4")),
    ]:
        assert_same_bits(np.asarray(read(text)), x)


@pytest.mark.parametrize("printer", [str, repr, lambda x: repr(torch.from_numpy(x))])
def test_elided_and_truncated_text_never_passes(read, printer):
    for shape in [(2000,), (2000, 2), (20, 20, 20)]:
        with pytest.raises(ValueError, match=r"x\.txt: elided"):
            read(printer(np.ones(shape)))
    text = printer(np.float16([[1.5, 2], [3, 4]]))
    for cut in [*(text[:at] for at in range(len(text))), text[text.index("[") + 1 :]]:
        with pytest.raises(ValueError, match=r"x\.txt: "):
            read(cut)


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_an_array_sent_to_a_worker_keeps_its_precision(tmp_path, protocol):
    (tmp_path / "got.txt").write_text("2.7183 7.3891")
    got = pickle.loads(pickle.dumps(sb.load(tmp_path / "got.txt"), protocol))
    assert got.printing == Printing(4, False)
    assert sb.judge("exp", [1.0, 2.0], got).ok
