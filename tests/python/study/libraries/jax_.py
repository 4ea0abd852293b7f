"""JAX, compiled by XLA for the CPU."""

from functools import cache, partial

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np

from study import operations as ops
from study.formats import is_half, is_integer
from study.libraries.library import Library
from study.libraries.numpy_ import array_api


def _topk(x, k, axis, largest):
    """JAX has only the largest, so the smallest come from its sort."""
    if largest:
        return tuple(jnp.moveaxis(y, -1, axis) for y in jax.lax.top_k(jnp.moveaxis(x, axis, -1), k))
    indices = jax.lax.slice_in_dim(jnp.argsort(x, axis), 0, k, axis=axis)
    return jnp.take_along_axis(x, indices, axis), indices


def _index_add(x, index, source, axis):
    total = jnp.moveaxis(x, axis, 0).at[index].add(jnp.moveaxis(source, axis, 0))
    return jnp.moveaxis(total, 0, axis)


_FUNCTIONS = array_api(jnp) | {
    "sort": jnp.sort,
    "argsort": jnp.argsort,
    "topk": _topk,
    "index_add": _index_add,
    "sigmoid": jax.nn.sigmoid,
    "softmax": jax.nn.softmax,
    "log_softmax": jax.nn.log_softmax,
    "erf": jax.scipy.special.erf,
    "rsqrt": jax.lax.rsqrt,
}


@cache
def _compiled(op, arguments):
    return jax.jit(partial(_FUNCTIONS[op], **dict(arguments)))


def _call(op, *inputs, **arguments):
    with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
        outputs = _compiled(op, tuple(arguments.items()))(*inputs)
    return tuple(map(np.asarray, ops.as_tuple(outputs)))


def _offers(op, dtype):
    if is_integer(dtype):
        return dtype.kind != "b" and op in (*ops.PICKS, *ops.ELEMENTWISE, "sum", "index_add")
    return not (is_half(dtype) and op in ops.TRANSFORMS)


JAX = Library({op: partial(_call, op) for op in _FUNCTIONS}, "numpy", _offers)
