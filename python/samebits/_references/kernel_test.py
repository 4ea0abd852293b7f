"""`assert_kernel`: a kernel against its reference, on its example inputs and on awkward ones."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from samebits._arrays import Array, observe
from samebits._arrays.torch_tensors import is_torch
from samebits._judge import Reference, judge
from samebits._random import random_normal
from samebits._references.graph import flattened_arrays
from samebits._references.traced import is_array
from samebits._references.variants import Inputs, Variant, smaller, variants_of
from samebits._report import Report
from samebits._wording import printable, signature

# With these a kernel says that it does not take such inputs. Any other error is a failure.
_REFUSALS = (AssertionError, NotImplementedError, ValueError)
_MOST_SMALLER_CASES = 100


class KernelFailure(AssertionError):
    """What `assert_kernel` raises. Its message holds the judge's report."""

    __module__ = "samebits.testing"  # A traceback then shows the name by which to catch it.

    variant: str
    """The variant of the inputs that failed, in words."""
    inputs: Inputs
    """The smallest inputs that were found to fail."""
    report: Report | None
    """The report on those. None if the kernel raised an error, or gave another type or shape."""


class Tried(NamedTuple):
    """The variants by name."""

    passed: list[str]
    refused: list[str]
    """By the kernel or by the reference."""


class _Refused(Exception):
    pass


class _Failure(NamedTuple):
    text: str
    report: Report | None = None
    error: Exception | None = None

    @property
    def kind(self) -> Any:
        return self.report.causes[:1] if self.report is not None else type(self.error)


@dataclass
class _Test:
    kernel: Callable[..., Any]
    reference: Reference
    gradients: bool
    declarations: dict[str, Any]

    def run(self, inputs: Inputs, is_example: bool = False) -> _Failure | None:
        """What the example inputs raise is the caller's to see."""
        if not is_example:
            try:
                self.reference(*map(_copy, inputs))
            except Exception as error:
                raise _Refused from error
        for kernel, reference in self._pairs():
            try:
                outputs = kernel(*map(_copy, inputs))
            except Exception as error:
                if is_example:
                    raise
                if isinstance(error, _REFUSALS):
                    raise _Refused from error
                return _Failure(f"It raised {printable(repr(error))}.", error=error)
            try:
                report = judge(reference, inputs, outputs, **self.declarations)
            except (TypeError, ValueError) as error:
                if is_example:
                    raise
                return _Failure(str(error), error=error)
            if not report.ok:
                return _Failure(str(report), report)
        return None

    def _pairs(self) -> list[tuple[Callable[..., Any], Reference]]:
        plain = self.kernel, self.reference
        return [plain, (_gradients_of(plain[0]), _gradients_of(plain[1]))][: 1 + self.gradients]

    def shrunk(self, variant: Variant, failure: _Failure) -> tuple[Inputs, _Failure]:
        """A smaller case counts only if it fails in the same way."""
        inputs, candidates = variant.inputs, smaller(variant.inputs)
        for _ in range(_MOST_SMALLER_CASES):
            if (candidate := next(candidates, None)) is None:
                break
            candidate = variant.lay_out(candidate)
            try:
                found = self.run(candidate)
            except _Refused:
                continue
            if found is not None and found.kind == failure.kind:
                inputs, failure, candidates = candidate, found, smaller(candidate)
        return inputs, failure


def _copy(x: Any) -> Any:
    """In the same layout, since a kernel may write to its input."""
    if is_torch(x):
        memory = x.detach().new_empty(0).set_(x.untyped_storage().clone())
        return memory.as_strided(x.shape, x.stride(), x.storage_offset())
    if not isinstance(x, np.ndarray):
        return x
    owner = x.base if isinstance(x.base, np.ndarray) and x.base.flags.c_contiguous else None
    if owner is None:
        return x.copy("K")
    start = x.ctypes.data - owner.ctypes.data
    return np.ndarray(x.shape, x.dtype, owner.copy().reshape(-1).view(np.uint8), start, x.strides)


def _gradients_of(function: Callable[..., Any]) -> Callable[..., Any]:
    torch = sys.modules["torch"]

    def gradients(*inputs: Any) -> Any:
        leaves = [x.detach().requires_grad_() if _has_gradient(x) else x for x in inputs]
        with torch.enable_grad():
            outputs = [x for x in flattened_arrays(function(*leaves)) if _has_gradient(x)]
            seeds = [_seed_for(x, number) for number, x in enumerate(outputs)]
            wanted = [x for x in leaves if _has_gradient(x)]
            pairs = [(x, seed) for x, seed in zip(outputs, seeds, strict=True) if x.requires_grad]
            if not pairs:
                return [torch.zeros_like(x) for x in wanted]
            roots, weights = zip(*pairs, strict=True)
            return torch.autograd.grad(roots, wanted, weights, materialize_grads=True)

    gradients.__name__ = (
        f"the gradients of {getattr(function, '__name__', type(function).__name__)}"
    )
    return gradients


def _has_gradient(x: Any) -> bool:
    return is_torch(x) and x.is_floating_point() and x.element_size() > 1


def _seed_for(output: Array, number: int) -> Array:
    """Every floating type holds these numbers, so the two sides may differ in type."""
    torch = sys.modules["torch"]
    draws = random_normal((number, 0), tuple(output.shape))
    return torch.tensor((draws * 16).round() / 16).to(output)


def assert_kernel(
    kernel: Callable[..., Any],
    reference: Reference,
    inputs: Array,
    *,
    gradients: bool = False,
    **declarations: Any,
) -> Tried:
    """Raise `KernelFailure` unless `kernel` gives honest results of `reference`.

    Both are called on `inputs`, and on variants with other lengths, other strides, and tiny, large,
    offset and tied values. A kernel refuses a variant by raising AssertionError, ValueError or
    NotImplementedError. With `gradients`, PyTorch's gradients for all floating inputs are judged
    too. `declarations` are those of `judge`, such as `operands="tf32"`.

    The result names the variants, in its lists `passed` and `refused`.
    """
    __tracebackhide__ = True
    example = Variant("the example inputs", inputs if isinstance(inputs, tuple) else (inputs,))
    if gradients and not any(map(_has_gradient, example.inputs)):
        raise TypeError("assert_kernel: gradients=True needs floating PyTorch tensors as inputs")
    test, tried = _Test(kernel, reference, gradients, declarations), Tried([], [])
    for variant in chain([example], variants_of(example.inputs)):
        try:
            failure = test.run(variant.inputs, variant is example)
        except _Refused:
            tried.refused.append(variant.name)
            continue
        if failure is not None:
            raise _error(variant, *test.shrunk(variant, failure)) from failure.error
        tried.passed.append(variant.name)
    return tried


def _error(variant: Variant, inputs: Inputs, failure: _Failure) -> KernelFailure:
    arrays = [observe("assert_kernel", x) for x in inputs if is_array(x)]
    shapes = ", ".join(signature(x.dtype, x.shape) for x in arrays)
    size = "The inputs are" if inputs is variant.inputs else "So does a smaller case, of"
    error = KernelFailure(f"The kernel fails with {variant.name}. {size} {shapes}.\n{failure.text}")
    error.variant, error.inputs, error.report = variant.name, inputs, failure.report
    return error
