"""The rules in common use.

A result passes if each of its outputs does. Float8 is compared by value, with the tolerances for
16 bits, and so is every output of a problem with 16-bit or 8-bit operands. The wide reference
rounds nowhere, not even in a quantiser, so that eager PyTorch's error includes the quantiser's.
"""

import torch

from kernel_study.baselines import errors, largest, rms


def _is_close(y, eager, tolerance):
    return torch.allclose(y.double(), eager.double(), rtol=tolerance, atol=tolerance)


def kernel_bench(y, eager, wide, narrow):
    return _is_close(y, eager, 1e-2 if narrow else 1e-4)


def flash_attention(y, eager, wide, narrow):
    return largest(errors(y, wide)) <= 2 * largest(errors(eager, wide))


def inductor(y, eager, wide, narrow):
    factor = 3 if narrow or y.numel() < 1000 else 2
    allowed = factor * rms(errors(eager, wide)) + 1e-5
    return _is_close(y, eager, 1e-4) or rms(errors(y, wide)) <= allowed


RULES = {"KernelBench": kernel_bench, "FlashAttention": flash_attention, "Inductor": inductor}


def accepted(problem, outputs, baselines):
    triples, narrow = list(zip(outputs, *baselines, strict=True)), problem.dtype != "float32"
    return {name: all(rule(*each, narrow) for each in triples) for name, rule in RULES.items()}
