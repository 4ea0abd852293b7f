"""Attention in Triton with a bug that round lengths hide, and the test that finds it.

python examples/triton/attention.py            fails, and names the cause
python examples/triton/attention.py --fixed    passes
"""

import argparse
import math
import os
from functools import partial

import torch
from torch import Tensor

import samebits as sb

# The interpreter runs kernels on CPU tensors. It must be chosen before Triton is imported.
os.environ.setdefault("TRITON_INTERPRET", "1")

import triton
import triton.language as tl

BLOCK = 32


def reference(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    scores = q @ k.transpose(-2, -1) / math.sqrt(q.shape[-1])
    return torch.softmax(scores, dim=-1) @ v


@triton.jit
def tile(pointer, strides, rows, row_count, columns, column_count):
    """The addresses of a tile of this program's head, and which of them lie inside it."""
    head = pointer + tl.program_id(2) * strides[0] + tl.program_id(1) * strides[1]
    addresses = head + rows[:, None] * strides[2] + columns[None, :] * strides[3]
    return addresses, (rows[:, None] < row_count) & (columns[None, :] < column_count)


@triton.jit
def load_tile(pointer, strides, rows, row_count, columns, column_count):
    addresses, inside = tile(pointer, strides, rows, row_count, columns, column_count)
    return tl.load(addresses, mask=inside, other=0.0)


@triton.jit
def attention_kernel(
    q, k, v, out,
    q_strides, k_strides, v_strides, out_strides,
    query_count, key_count, width, value_width, scale,
    BLOCK: tl.constexpr, WIDTH: tl.constexpr, FIXED: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    columns = tl.arange(0, WIDTH)
    queries = load_tile(q, q_strides, rows, query_count, columns, width)

    top = tl.full((BLOCK,), float("-inf"), tl.float32)
    total = tl.zeros((BLOCK,), tl.float32)
    result = tl.zeros((BLOCK, WIDTH), tl.float32)
    for start in range(0, key_count, BLOCK):
        places = start + tl.arange(0, BLOCK)
        keys = load_tile(k, k_strides, places, key_count, columns, width)
        values = load_tile(v, v_strides, places, key_count, columns, value_width)
        scores = tl.dot(queries, tl.trans(keys), input_precision="ieee") * scale
        if FIXED:
            # A key past the end is loaded as zeros, and a score of zero still has a weight.
            scores = tl.where(places[None, :] < key_count, scores, float("-inf"))

        new_top = tl.maximum(top, tl.max(scores, axis=1))
        weights = tl.exp2(scores - new_top[:, None])
        shrink = tl.exp2(top - new_top)
        total = total * shrink + tl.sum(weights, axis=1)
        result = result * shrink[:, None]
        result += tl.dot(weights.to(values.dtype), values, input_precision="ieee")
        top = new_top

    addresses, inside = tile(out, out_strides, rows, query_count, columns, value_width)
    tl.store(addresses, (result / total[:, None]).to(out.dtype.element_ty), mask=inside)


def attention(q: Tensor, k: Tensor, v: Tensor, fixed: bool = False) -> Tensor:
    """Each input has the shape [batch, heads, length, width]."""
    if not (q.dim() == k.dim() == v.dim() == 4 and q.shape[:2] == k.shape[:2]):
        raise ValueError("q, k and v must have four axes, and the same batch and heads")
    if k.shape[:3] != v.shape[:3] or q.shape[3] != k.shape[3] or k.numel() == 0:
        raise ValueError("there must be keys, each as wide as a query and each with a value")
    if q.dtype not in (torch.float32, torch.float16):
        raise NotImplementedError("the interpreter computes in float32 and float16")
    batch, heads, query_count, width = q.shape
    key_count, value_width = v.shape[2:]
    out = q.new_empty(batch, heads, query_count, value_width)
    attention_kernel[triton.cdiv(query_count, BLOCK), heads, batch](
        q, k, v, out,
        q.stride(), k.stride(), v.stride(), out.stride(),
        query_count, key_count, width, value_width, math.log2(math.e) / math.sqrt(width),
        BLOCK, triton.next_power_of_2(max(16, width, value_width)), fixed,
    )  # fmt: skip
    return out


def example_inputs() -> tuple[Tensor, ...]:
    """The length is a multiple of the block, so the bug does not show on these."""
    generator = torch.Generator().manual_seed(0)
    return tuple(torch.randn(1, 2, 2 * BLOCK, 32, generator=generator).half() for _ in range(3))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Tests a Triton kernel against its reference.")
    parser.add_argument("--fixed", action="store_true", help="hide the keys past the end")
    kernel = partial(attention, fixed=parser.parse_args(argv).fixed)
    q, k, v = example_inputs()
    sb.testing.assert_kernel(kernel, reference, (q, k, v))
    print("The kernel agrees with its reference.")


if __name__ == "__main__":
    main()
