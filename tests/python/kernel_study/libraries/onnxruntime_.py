"""ONNX Runtime's kernels for the CPU, which has none for bfloat16."""

import onnxruntime
import torch
from onnx import helper

_OPSET, _IR_VERSION = 23, 11
_INPUT_NAMES = "abc"


def _node(op, inputs, output="y", **attributes):
    """Each value is named by one letter."""
    return helper.make_node(op, list(inputs), [output], **attributes)


def _attention(o):
    scale = {"scale": o.scale} if o.scale else {}
    return [_node("Attention", "abc", is_causal=int(o.mask == "causal"), **scale)]


def _linear_gelu(o):
    return [_node("Gemm", "abc", "h", transB=1), _node("Gelu", "h", approximate=o.approximate)]


def _swiglu(o):
    products = [_node("Gemm", "ab", "g", transB=1), _node("Gemm", "ac", "u", transB=1)]
    return [*products, _node("Sigmoid", "g", "s"), _node("Mul", "gs", "t"), _node("Mul", "tu")]


def _convolution(o):
    steps = {"strides": [o.stride] * o.rank, "dilations": [o.dilation] * o.rank}
    return [_node("Conv", "abc", pads=[o.padding] * 2 * o.rank, group=o.groups, **steps)]


_GRAPHS = {
    "attention": (_attention, {"mask": ("none", "causal")}),
    "softmax": (lambda o: [_node("Softmax", "a")], {"scale": 1.0}),
    "rms_norm": (lambda o: [_node("RMSNormalization", "ab", epsilon=o.eps)], {}),
    "layer_norm": (lambda o: [_node("LayerNormalization", "abc", epsilon=o.eps)], {}),
    "linear_gelu": (_linear_gelu, {}),
    "swiglu": (_swiglu, {"span": "gate"}),
    "convolution": (_convolution, {}),
}
OFFERS = [(kind, {"dtype": ("float32", "float16"), **own}) for kind, (_, own) in _GRAPHS.items()]


def run(problem):
    feed = {name: x.numpy() for name, x in zip(_INPUT_NAMES, problem.inputs, strict=False)}
    element = helper.np_dtype_to_tensor_dtype(feed["a"].dtype)
    graph = helper.make_graph(
        _GRAPHS[problem.kind][0](problem.o),
        problem.kind,
        [helper.make_tensor_value_info(name, element, x.shape) for name, x in feed.items()],
        [helper.make_tensor_value_info("y", element, None)],
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return torch.from_numpy(session.run(None, feed)[0])
