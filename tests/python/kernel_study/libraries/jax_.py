"""Layers as JAX's users write them, compiled by XLA for the CPU."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch

from kernel_study.case import as_tuple
from kernel_study.kinds.quantised import LARGEST
from kernel_study.kinds.softmax import IGNORED


def _attention(o, q, k, v, keep=None):
    out = jax.nn.dot_product_attention(
        *(x.swapaxes(1, 2) for x in (q, k, v)),
        mask=None if keep is None else keep[:, None, None, :],
        scale=o.scale,
        is_causal=o.mask in ("causal", "window"),
        local_window_size=(o.window - 1, 0) if o.mask == "window" else None,
    )
    return out.swapaxes(1, 2)


def _softmax(o, x):
    return jax.nn.softmax(x.astype(jnp.float32) * o.scale).astype(x.dtype)


def _cross_entropy(o, logits, target):
    log_p = jax.nn.log_softmax(logits.astype(jnp.float32))
    wanted = jax.nn.one_hot(target, log_p.shape[-1]) * (1 - o.smoothing)
    loss = -((wanted + o.smoothing / log_p.shape[-1]) * log_p).sum(-1)
    return jnp.where(target == IGNORED, 0, loss).astype(logits.dtype)


def _norm(o, x, weight, bias=None):
    wide = x.astype(jnp.float32)
    if bias is not None:
        wide = wide - wide.mean(-1, keepdims=True)
    y = wide * (jax.lax.rsqrt(jnp.square(wide).mean(-1, keepdims=True) + o.eps) * weight)
    return (y if bias is None else y + bias).astype(x.dtype)


def _norm_float8(o, x, weight, scale):
    y = _norm(o, x, weight).astype(jnp.float32) / scale
    return y.clip(-LARGEST[o.format], LARGEST[o.format]).astype(o.format)


def _linear_gelu(o, x, weight, bias):
    return jax.nn.gelu(x @ weight.T + bias, approximate=o.approximate == "tanh")


def _swiglu(o, x, w_gate, w_up, w_down):
    return (jax.nn.silu(x @ w_gate.T) * (x @ w_up.T)) @ w_down.T


def _convolution(o, x, weight, bias):
    y = jax.lax.conv_general_dilated(
        x,
        weight,
        (o.stride,) * o.rank,
        [(o.padding, o.padding)] * o.rank,
        rhs_dilation=(o.dilation,) * o.rank,
        feature_group_count=o.groups,
    )
    return y + bias.reshape(-1, *[1] * o.rank)


def _gradients(forward, o, *inputs):
    return jax.vjp(partial(forward, o), *inputs[:-1])[1](inputs[-1])


# On the CPU, JAX's attention refuses float16.
_NO_FLOAT16 = {"dtype": ("float32", "bfloat16")}
_LAYERS = {
    "attention": (_attention, _NO_FLOAT16),
    "attention_gradients": (
        partial(_gradients, _attention),
        {"mask": ("none", "causal"), **_NO_FLOAT16},
    ),
    "softmax": (_softmax, {}),
    "cross_entropy": (_cross_entropy, {"result": "rows"}),
    "rms_norm": (_norm, {}),
    "layer_norm": (_norm, {}),
    "norm_gradients": (partial(_gradients, _norm), {}),
    "norm_float8": (_norm_float8, {"scaling": "static"}),
    "linear_gelu": (_linear_gelu, {}),
    "swiglu": (_swiglu, {"span": "block"}),
    "convolution": (_convolution, {}),
}
OFFERS = [(kind, wanted) for kind, (_, wanted) in _LAYERS.items()]


def _to_jax(x):
    if x.dtype == torch.bfloat16:
        return x.float().numpy().astype(jnp.bfloat16)
    return x.numpy()


def _to_torch(y):
    return torch.from_numpy(np.array(y).astype(np.float32)).to(getattr(torch, y.dtype.name))


def run(problem):
    layer = jax.jit(partial(_LAYERS[problem.kind][0], problem.o))
    with jax.default_device(jax.devices("cpu")[0]):
        return tuple(map(_to_torch, as_tuple(layer(*map(_to_jax, problem.inputs)))))
