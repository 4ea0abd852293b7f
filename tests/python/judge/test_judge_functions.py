"""The judge on layers by name, and on references that are written with our own operations."""

import json
from functools import partial

import ml_dtypes
import numpy as np
import pytest

import samebits as sb
from oracle import tensor_cores

DRAW = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    return DRAW.normal(size=shape).astype(dtype)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def attention(q, k, v, shift=0):
    is_open = np.tri(q.shape[-2], k.shape[-2], shift, dtype=bool)
    return softmax(np.where(is_open, q @ k.mT / q.shape[-1] ** 0.5, -np.inf)) @ v


def layer_norm(x, eps=1e-5):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + eps)


def gelu_tanh(x):
    return x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2


def convolution(x, weight):
    return np.einsum("nclk,ock->nol", np.lib.stride_tricks.sliding_window_view(x, 3, -1), weight)


X, BIAS, CLASSES = normal(9, 70), normal(70), DRAW.integers(70, size=9)
QKV = tuple(normal(2, 40, 16) for _ in range(3))
LAYERS = {
    "attention": (QKV, {"causal": True}, attention),
    "layer_norm": ((X, None, BIAS), {}, lambda x, _, bias: layer_norm(x) + bias),
    "rms_norm": ((X,), {"eps": 0.5}, lambda x: x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.5)),
    "gelu": ((X,), {"approximate": "tanh"}, gelu_tanh),
    "silu": ((X,), {}, lambda x: x / (1 + np.exp(-x))),
    "convolution": ((normal(2, 5, 30), normal(4, 5, 3)), {}, convolution),
    "cross_entropy": (
        (X, CLASSES),
        {"reduction": "none"},
        lambda x, target: -np.log(softmax(x))[range(9), target],
    ),
}


def test_every_layer_is_tried():
    assert sorted(LAYERS) == sb.nn.__all__


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_passes_numpys_result_and_fails_a_scaled_one(name):
    inputs, arguments, by_numpy = LAYERS[name]
    ours = getattr(sb.nn, name)(*inputs, **arguments)
    assert sb.judge(name, inputs, ours, **arguments).verdict == "identical"
    theirs = by_numpy(*inputs).astype(np.float32)
    assert sb.judge(name, inputs, theirs, **arguments).ok
    report = sb.judge(name, inputs, theirs * np.float32(1.001), **arguments)
    assert not report.ok and report.causes[0] == "wrong_scale"


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, ml_dtypes.bfloat16])
def test_the_sensitivity_is_where_a_scaled_result_starts_to_fail(dtype):
    x = normal(50, 96, dtype=dtype)
    exact = layer_norm(x.astype(np.longdouble))

    def judged(error):
        return sb.judge(
            "layer_norm", x, (exact * (1 + np.longdouble(error))).astype(float).astype(dtype)
        )

    sensitivity = judged(0).sensitivity
    assert sensitivity < 8 * float(ml_dtypes.finfo(dtype).eps)
    assert judged(sensitivity / 4).ok and not judged(2 * sensitivity).ok


def test_single_operations_have_a_sensitivity_too():
    x = np.abs(X)
    report = sb.judge("sum", x, x.sum(-1), axis=-1)
    assert not sb.judge("sum", x, x.sum(-1) * np.float32(1 + 2 * report.sensitivity), axis=-1).ok
    assert report.sensitivity < 1e-5 and json.dumps(report.to_dict())
    assert sb.judge("argmax", x, x.argmax()).sensitivity is None


def test_a_mask_that_is_off_by_one_is_named():
    report = sb.judge("attention", QKV, attention(*QKV, shift=1), causal=True)
    assert (report.verdict, report.causes) == ("wrong", ["mask_offset"])
    assert "[:, 0:39, :]" in str(report)


def test_the_wrong_form_of_gelu_is_named():
    assert sb.judge("gelu", X, gelu_tanh(X)).causes == ["other_formula"]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sb.judge("silu", X, X[0]), ValueError, "has the shape"),
        (lambda: sb.judge("silu", X, X.astype(int)), TypeError, "int64"),
        (lambda: sb.judge("silu", X, X, causal=True), TypeError, "causal"),
        (lambda: sb.judge("silu", X, X, k=1), ValueError, "does not take k"),
        (lambda: sb.judge("sum", X, 0, eps=1), ValueError, "does not take"),
        (lambda: sb.judge("attention", X, X), ValueError, "3 to 4 inputs"),
        (lambda: sb.judge(lambda x: (x, x), X, X), ValueError, "gives 2 arrays"),
        (lambda: sb.judge(np.exp, X, X), TypeError, "ufunc|leaves samebits"),
        (lambda: sb.judge(lambda x: np.asarray(x), X, X), TypeError, "leaves samebits"),
        (lambda: sb.judge(lambda x: X, X, X), TypeError, "does not come from its inputs"),
    ],
)
def test_a_question_that_cannot_be_asked_is_an_error(call, error, words):
    with pytest.raises(error, match=words):
        call()


def centred_product(x, weight):
    centred = x - sb.mean(x, -1, keepdims=True)
    return sb.tanh(centred[:, ::2] @ weight.T / 4)


def test_a_cause_names_the_line_of_a_reference_of_our_operations():
    weight = normal(6, 35)
    honest = np.tanh((X - X.mean(-1, keepdims=True))[:, ::2] @ weight.T / 4)
    assert sb.judge(centred_product, (X, weight), honest).verdict == "rounding"
    report = sb.judge(centred_product, (X, weight), np.tanh(X[:, ::2] @ weight.T / 4))
    assert report.causes[0] == "step_skipped"
    assert "centred = x - sb.mean" in report.explanations["step_skipped"]


OURS = {
    "spread": (
        lambda x: sb.std(x, 0, correction=1) + sb.norm(x, 0),
        lambda x: x.std(0, ddof=1) + np.linalg.norm(x, axis=0),
    ),
    "dot": (lambda x: sb.vecdot(x, x * 3, 0), lambda x: (x * (x * 3)).sum(0)),
    "scan": (lambda x: sb.cumsum(x * x), lambda x: (x * x).cumsum(-1)),
    "sorted": (lambda x: sb.topk(x * 3, 4).values, lambda x: -np.sort(x * -3)[:, :4]),
    "picked": (lambda x: (x * 3)[0][sb.argsort(x[1])], lambda x: (x * 3)[0][x[1].argsort()]),
    "transform": (lambda x: abs(sb.fft.rfft(x * 3)), lambda x: abs(np.fft.rfft(x * 3))),
    "layer": (lambda x: sb.nn.layer_norm(x + 1), lambda x: layer_norm(x + 1)),
}


@pytest.mark.parametrize(("reference", "kernel"), OURS.values(), ids=OURS)
def test_each_kind_of_our_operations_is_followed(reference, kernel):
    assert sb.judge(reference, X, kernel(X)).ok
    assert not sb.judge(reference, X, kernel(X) * np.float32(1.001)).ok


@pytest.mark.parametrize(
    "reference", [lambda x: sb.maximum(-x, 0).T, lambda x: x * 2, lambda x: x + 1, lambda x: x * x]
)
def test_a_step_that_is_exact_has_no_slack(reference):
    result = np.array(reference(X))
    result[3, 3] = np.nextafter(result[3, 3], np.float32(9))
    report = sb.judge(reference, X, result)
    assert (report.verdict, report.counts["wrong"]) == ("wrong", 1)


def test_either_side_of_a_near_tie_passes_and_no_other():
    def quantised(x):
        return sb.round(sb.exp(x) / 3)

    x = np.log(np.float32([4.5, 7.5, 4.4]))
    for near in ([1, 2, 1], [2, 3, 1]):
        assert sb.judge(quantised, x, np.float32(near)).ok
    assert not sb.judge(quantised, x, np.float32([2, 3, 2])).ok


def test_a_tied_index_passes_and_a_loser_fails():
    x = np.float32([[1, 3, 3, 0], [5, 1, 2, 3]])
    verdicts = [
        sb.judge(lambda x: sb.argmax(x * 2, -1), x, got).verdict for got in ([2, 0], [0, 0], [1, 3])
    ]
    assert verdicts == ["valid", "wrong", "wrong"]


def test_a_long_sum_of_equal_terms_passes_in_any_order():
    x = np.full((3, 50_000), 0.1, np.float32)
    in_order = np.cumsum(x * x, -1)[:, -1]
    assert abs(in_order[0] / 500 - 1) > 1e-4
    assert sb.judge(lambda x: sb.sum(x * x, -1), x, in_order).ok
    assert not sb.judge(lambda x: sb.sum(x * x, -1), x, in_order * np.float32(0.98)).ok


@pytest.mark.parametrize("is_positive", [False, True])
@pytest.mark.parametrize(
    ("gpu", "kind"), [("V100", "float16"), ("Ada", "float8_e4m3fn"), ("H100", "float8_e4m3fn")]
)
def test_tensor_cores_pass_inside_a_function(gpu, kind, is_positive):
    x, y = (normal(*shape) for shape in ((8, 2048), (2048, 12)))
    x, y = (sb.astype(abs(each) if is_positive else each, kind) for each in (x, y))
    product = tensor_cores.product(x.astype(np.float32), y.astype(np.float32), gpu, kind)

    def scaled(x, y):
        return x.astype(np.float32) @ y.astype(np.float32) * 0.3

    assert sb.judge(scaled, (x, y), product * np.float32(0.3)).ok
    assert not sb.judge(scaled, (x, y), product * np.float32(0.36)).ok


def test_undeclared_tf32_fails_and_the_report_names_the_declaration():
    def tf32(x):
        return (x.view(np.int32) & ~0x1FFF).view(np.float32)

    def reference(x, y):
        return sb.tanh(x @ y / 8)

    y = normal(70, 20)
    result = np.tanh(tf32(X) @ tf32(y) / 8)
    report = sb.judge(reference, (X, y), result)
    assert report.causes[0] == "narrow_operands"
    assert 'It passes with operands="tf32", if that is intended.' in report.notes
    assert sb.judge(reference, (X, y), result, operands="tf32").ok


def test_nan_passes_only_where_the_input_accounts_for_it():
    x = X.copy()
    x[0, 0] = np.nan
    result = sb.nn.silu(x)
    assert sb.judge("silu", x, result).ok
    assert not sb.judge("silu", x, np.nan_to_num(result)).ok
    assert not sb.judge("silu", X, result).ok


def test_a_verdict_does_not_depend_on_the_threads(request):
    request.addfinalizer(partial(sb.set_num_threads, sb.get_num_threads()))
    x = normal(300, 400)
    reports = []
    for threads in (1, 3):
        sb.set_num_threads(threads)
        reports.append(sb.judge("layer_norm", x, layer_norm(x)).to_dict())
    assert reports[0] == reports[1]
