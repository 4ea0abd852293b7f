"""ONNX Runtime, through models of one node."""

from samebits._operations import OPERATIONS
from samebits.check.probe import Probe
from samebits.check.targets.target import Target

_SETUP = """\
import os
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
from onnx import helper

onnxruntime.disable_telemetry_events()
options = onnxruntime.SessionOptions()

def run(op, *inputs, outputs=("y",), **attributes):
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    feed = {name: np.asarray(x) for name, x in zip(names, inputs) if name}
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **attributes)], op,
        [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
         for name, x in feed.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, [PROVIDER])
    return tuple(session.run(None, feed))
"""


def _reduce(node: str) -> str:
    return (
        f'axes = {{axis}}\nrun("{node}", x, axes if axes is None else np.ravel(axes), keepdims=0)'
    )


def _transform(attributes: str) -> str:
    """ONNX keeps the parts of a complex number along one more axis."""
    return (
        "parts = x[..., None].view(x.real.dtype)\n"
        f'(y,) = run("DFT", parts, {{n}}, {{axis}} % x.ndim{attributes})\n'
        "y.view(np.result_type(y, 1j))[..., 0]"
    )


# The elementwise functions of one input that ONNX has.
_NODES = "Abs Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Log Sigmoid Sin Sinh Sqrt Tan Tanh"
_UNARY = {"negative": "Neg"} | {op: op.title() for op in OPERATIONS if op.title() in _NODES.split()}
_BINARY = {
    op: op[:3].title() for op in ("add", "subtract", "multiply", "divide", "maximum", "minimum")
}
_CALLS = {
    **{
        op: f'run("{node}", x, axis={{axis}}, keepdims=0, select_last_index={{ties!r}} == "last")'
        for op, node in (("argmax", "ArgMax"), ("argmin", "ArgMin"))
    },
    **{op: _reduce(f"Reduce{op.title()}") for op in ("max", "min", "sum", "mean")},
    "norm": _reduce("ReduceL2"),
    "topk": 'run("TopK", x, [{k}], outputs=("y", "i"), axis={axis}, largest={largest})',
    "cumsum": 'run("CumSum", x, {axis})',
    "index_add": "index = np.expand_dims(index, [i for i in range(x.ndim) if i != {axis}])\n"
    "index = np.broadcast_to(index, source.shape).copy()\n"
    'run("ScatterElements", x, index, source, axis={axis}, reduction="add")',
    **{op: f'run("{node}", x, y)' for op, node in _BINARY.items()},
    **{op: f'run("{node}", x)' for op, node in _UNARY.items()},
    "astype": 'run("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype({dtype!r})))',
    "matmul": 'run("MatMul", x, y)',
    "softmax": 'run("Softmax", x, axis={axis})',
    "log_softmax": 'run("LogSoftmax", x, axis={axis})',
    "fft": _transform(""),
    "ifft": _transform(", inverse=1"),
    "rfft": _transform(", onesided=1"),
}


def _declines(probe: Probe) -> bool:
    types = {probe.dtype, probe.arguments.get("dtype", "")}
    # Its Python interface carries neither bfloat16 nor complex arrays.
    if "bfloat16" in types or ("fft" not in probe.op and types & {"complex64", "complex128"}):
        return True
    # ONNX has no ArgMax over all axes, and does not define an integer sum past its type.
    return (probe.op.startswith("arg") and probe.arguments["axis"] is None) or (
        probe.kind == "overflow"
    )


def onnxruntime_target(provider: str = "CPUExecutionProvider") -> Target:
    on_cpu = provider == "CPUExecutionProvider"
    return Target(
        name="onnxruntime" if on_cpu else f"onnxruntime:{provider}",
        rules="onnx",
        setup=_SETUP.replace("PROVIDER", repr(provider)),
        # It would fall back to the CPU with only a warning.
        version=f"dict.fromkeys(onnxruntime.get_available_providers(), onnxruntime.__version__)"
        f"[{provider!r}]",
        calls=_CALLS,
        layouts=("contiguous",),
        declines=_declines,
        refusal=r"NOT_IMPLEMENTED|INVALID_GRAPH.*Type Error|is not supported",
        device="cpu" if on_cpu else None,
        set_threads="options.intra_op_num_threads = {}" if on_cpu else None,
    )
