"""The bridge from one PyTorch operation to ours."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import torch

import samebits
from samebits import _core
from samebits._arrays import adopt, writing_to
from samebits._arrays.torch_tensors import is_misaligned
from samebits._dtypes import dtype_name
from samebits.torch._schemas import Form, Tensor, has_no_data


class NotReproducible(RuntimeError):
    """An operation whose bits `reproducible()` cannot vouch for."""


class Uncovered(Exception):
    """A kernel does not take these arguments. It has written nothing yet."""


def working_type(dtype: Any) -> Any:
    return dtype if dtype in (torch.float64, torch.complex64, torch.complex128) else torch.float32


def _plain(value: Any) -> Any:
    # `data` is apart from the graph and from the version counter, which PyTorch keeps itself.
    return value.data if isinstance(value, torch.Tensor) else value


def _writable(out: Tensor, stack: ExitStack) -> Tensor:
    """`out`, or if we cannot write there, a copy that goes back as the stack closes."""
    out = out.data
    if not (is_misaligned(out) or out.is_conj() or out.is_neg()):
        return out
    copy = out.clone()
    stack.callback(out.copy_, copy)
    return copy


class Engine:
    """Runs our operations on tensors that live on `home`."""

    def __init__(self, home: Any, device: str | None) -> None:
        self.home = home
        self.device = device or str(home)

    def run(self, function: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
        with ExitStack() as stack:
            if "out" in options:
                options["out"] = _writable(options["out"], stack)
            return function(*map(_plain, inputs), **options, device=self.device)

    def cast(self, x: Tensor, dtype: Any) -> Tensor:
        """`x` itself if it has that type."""
        if x.dtype == dtype:
            return x
        if x.is_complex() and not dtype.is_complex:
            x = x.real if dtype != torch.bool else x != 0
        # In the order of its memory, which PyTorch keeps too.
        order = sorted(range(x.dim()), key=x.stride, reverse=True)
        converted = self.run(samebits.astype, x.permute(order), dtype)
        return converted.permute(sorted(range(x.dim()), key=order.__getitem__))

    def new(self, shape: Sequence[int], dtype: Any) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=self.home)

    def formula(
        self,
        name: str,
        operands: Sequence[Any],
        outputs: Sequence[Tensor],
        axes: Sequence[int] = (),
        working: Any = None,
    ) -> Tensor:
        """Writes `outputs` and returns the first, whose shape the operands broadcast to."""
        if has_no_data(outputs[0]):
            return outputs[0]
        if not outputs[0].is_floating_point():
            raise Uncovered(f"for {outputs[0].dtype}")
        given: list[object] = [
            adopt(name, x.data)[0] if isinstance(x, torch.Tensor) else float(x) for x in operands
        ]
        precision = dtype_name(working or working_type(outputs[0].dtype))
        with ExitStack() as stack:
            targets = [stack.enter_context(writing_to(name, _writable(x, stack))) for x in outputs]
            _core.formula(name, given, targets, tuple(axes), precision or "", self.device)
        return outputs[0]


class Call(Engine):
    """One operation, whose results must have these forms, and go to `targets` if it has any."""

    def __init__(
        self, home: Any, device: str | None, forms: Sequence[Form | None], targets: Sequence[Tensor]
    ) -> None:
        super().__init__(home, device)
        self.forms = forms
        self.targets = targets

    def form(self, slot: int = 0) -> Form:
        form = self.forms[slot]
        assert form is not None
        return form

    @property
    def dtype(self) -> Any:
        return self.form().dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.form().shape

    def widen(self, *slots: int) -> None:
        """For what a gradient reads later, whose type PyTorch picks by device and version."""
        self.forms = [
            form._replace(dtype=working_type(self.dtype)) if form and slot in slots else form
            for slot, form in enumerate(self.forms)
        ]

    def output(self, slot: int = 0) -> Tensor:
        """Where to write a result."""
        if self.targets:
            return self.targets[slot]
        shape, strides, dtype = self.form(slot)
        return torch.empty_strided(shape, strides, dtype=dtype, device=self.home)

    def pointwise(self, name: str, *operands: Any, axes: Sequence[int] = ()) -> Tensor:
        """A formula with one result."""
        return self.formula(name, operands, [self.output()], axes)

    def deliver(self, slot: int, result: Tensor | None) -> Tensor | None:
        """A kernel's result in the type, shape and layout that PyTorch would give it."""
        form = self.forms[slot]
        if result is None or form is None:
            return None
        if self.targets and result is self.targets[slot]:
            return result
        result = self.cast(result, form.dtype)
        if result.shape != form.shape:
            result = result.reshape(form.shape)
        if not self.targets and result.stride() == form.strides and result.device == self.home:
            return result
        return self.output(slot).copy_(result)
