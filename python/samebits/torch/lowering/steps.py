"""Runs an index decomposition."""

from typing import Any, NamedTuple

from samebits.torch._schemas import Arguments, Form, Keywords, Operator, Tensor, schema_of
from samebits.torch.lowering.forms import forms_of
from samebits.torch.lowering.program import allocate
from samebits.torch.lowering.rules import compute, dense_tensors, home_of, is_dry_run
from samebits.torch.lowering.table import IndexDecomposition
from samebits.torch.lowering.targets import apart_from, checked_targets


class Steps(NamedTuple):
    """The decomposition's own calls go straight to PyTorch, so they must be exact."""

    form: Form
    target: Tensor | None
    home: Any
    device: str | None

    def output(self) -> Tensor:
        """Where to write the result. In place, that is the first argument."""
        return allocate(self.form, self.home) if self.target is None else self.target

    def compute(self, func: Operator, *args: Any) -> Tensor:
        """A step that rounds, by its rule."""
        return compute(func, args, {}, self.device)


def run_steps(
    lowering: IndexDecomposition,
    func: Operator,
    args: Arguments,
    kwargs: Keywords,
    device: str | None,
) -> Tensor:
    tensors = dense_tensors(args, kwargs)
    home = home_of(tensors, kwargs)
    if is_dry_run(tensors, home):
        return func(*args, **kwargs)
    targets = checked_targets(func, args, kwargs)
    (form,) = forms_of(func, args, kwargs)
    assert form is not None
    if targets:
        args = apart_from(targets, args, [form])
    steps = Steps(form, targets[0] if targets else None, home, device)
    result = lowering.split(steps, *args, **schema_of(func).options(kwargs))
    if result is steps.target:
        return result
    if result.shape != form.shape:
        result = result.reshape(form.shape)
    fits = not targets and result.stride() == form.strides
    return result if fits else steps.output().copy_(result)
