"""A call's finished graph, and how it runs on PyTorch's tensors."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch._C import _to_dlpack

from samebits import _core
from samebits._arrays import torch_cuda
from samebits._arrays.torch_tensors import adopt_torch, is_misaligned, unusual_kind
from samebits.torch._schemas import Form, Tensor
from samebits.torch.lowering.call import Call, Uncovered, Value, cast, name_of

_NAME = "reproducible"
_CPU = torch.device("cpu")

# PyTorch cannot resize our memory, so a result is copied to its own unless that takes long.
_MOST_ELEMENTS_TO_COPY = 1 << 14


class CallProgram:
    """It serves every call whose arguments have one outline. Its errors carry its name."""

    def __init__(
        self, name: str, call: Call, results: Sequence[Value | None], targets: Sequence[Tensor] = ()
    ) -> None:
        forms = [None if x is None else form for x, form in zip(results, call.forms, strict=True)]
        for slot, target in enumerate(targets):
            forms[slot] = (form := forms[slot]) and form._replace(dtype=target.dtype)
        values = [
            in_form(x, name_of(form.dtype), form.shape)
            for x, form in zip(results, forms, strict=True)
            if x is not None and form is not None
        ]
        for number, contents in call.updates:
            values.append(in_form(contents, call.inputs[number].dtype, call.inputs[number].shape))
        self.forms = forms
        self._name = name
        self._slots = [(slot, form) for slot, form in enumerate(forms) if form is not None]
        self._updated = [number for number, _ in call.updates]
        self._draws = call.draws
        self._program = _core.Program(values) if values else None
        self.constant_bytes = self._program.constant_bytes if self._program else 0
        self._ours = {
            slot
            for number, (slot, _) in enumerate(self._slots)
            if self._program and not self._program.writes_directly(number)
        }
        self._kept = {
            slot
            for slot, form in self._slots
            if slot in self._ours and math.prod(form.shape) > _MOST_ELEMENTS_TO_COPY
        }

    def host_call(self, *, in_place: bool = False) -> _core.HostCall | None:
        """The same as `run`, in one call to C++, for plain tensors of the CPU and no `out`."""
        if self._program is None:
            return None
        results: list[object] = [None] * len(self.forms)
        for slot, form in self._slots:
            results[slot] = partial(_lend, form=form, home=_CPU) if slot in self._kept else form
        draws = (partial(_draw_key, torch.default_generator),) * self._draws
        given = (0,) if in_place else tuple(results)
        return _core.HostCall(self._name, self._program, given, self._updated, draws)

    def run(
        self,
        tensors: Sequence[Tensor],
        targets: Sequence[Tensor],
        home: Any,
        device: str | None,
        generator: Any = None,
        numbers: Sequence[float] = (),
    ) -> list[Tensor | None]:
        """Without `targets`, the results are new tensors that live on `home`."""
        results: list[Tensor | None] = [None] * len(self.forms)
        if self._program is None:
            return results
        inputs = [_borrow(x) for x in tensors]
        # On CUDA our results lie in PyTorch's memory, if an argument has told us its stream.
        has_stream = any(x.device == home and torch_cuda.holds(x) for x in tensors)
        kept = self._ours if has_stream else self._kept if home.type == "cpu" else ()
        outputs: list[_core.Tensor | None] = []
        detours: list[tuple[Tensor, Tensor]] = []
        for slot, form in self._slots:
            if targets:
                results[slot] = targets[slot]
                outputs.append(_borrow_to_write(targets[slot], detours))
            elif slot in kept:
                outputs.append(None)
            else:
                results[slot] = result = allocate(form, home)
                outputs.append(_borrow_plain(result))
        outputs += [_borrow_to_write(tensors[number], detours) for number in self._updated]
        if self._draws and torch_cuda.is_capturing(home):
            raise RuntimeError(
                f"{self._name} cannot go into a CUDA graph: its random numbers come from the "
                "CPU's generator, so every replay would repeat them"
            )
        inputs += [_draw_key(generator or torch.default_generator) for _ in range(self._draws)]
        place = str(home)
        made = self._program.run(inputs, outputs, device or place, place, self._name, list(numbers))
        for target, copy in detours:
            target.copy_(copy)
        if kept and not targets:
            for (slot, form), tensor in zip(self._slots, made, strict=False):
                if slot in kept:
                    results[slot] = _lend(tensor, form, home)
        return results


def allocate(form: Form, home: Any) -> Tensor:
    return torch.empty_strided(form.shape, form.strides, dtype=form.dtype, device=home)


def in_form(x: Value, dtype: str, shape: tuple[int, ...]) -> Value:
    x = cast(x, dtype)
    return x if x.shape == shape else x.reshape(shape)


def _borrow_plain(x: Tensor) -> _core.Tensor:
    if torch_cuda.holds(x):
        return torch_cuda.borrow(_NAME, x, in_mode=True)
    # `data` is apart from autograd's graph, which PyTorch keeps itself.
    return _core.borrow(_NAME, _to_dlpack(x)) if x.is_cpu else adopt_torch(_NAME, x.data)[0]


def _needs_copy(x: Tensor) -> bool:
    if kind := unusual_kind(x):
        raise Uncovered(f"for a {kind}")
    return bool(x.is_conj() or x.is_neg() or is_misaligned(x))


def _borrow(x: Tensor) -> _core.Tensor:
    return _borrow_plain(x.data.clone() if _needs_copy(x) else x)


def _borrow_to_write(x: Tensor, detours: list[tuple[Tensor, Tensor]]) -> _core.Tensor:
    if not _needs_copy(x):
        return _borrow_plain(x)
    detours.append((x.data, x.data.clone()))
    return _borrow_plain(detours[-1][1])


def _lend(tensor: _core.Tensor, form: Form, home: Any) -> Tensor:
    if tensor.device.startswith("cuda"):
        result = torch_cuda.restore(tensor)
    else:
        result = torch.from_dlpack(_core.host_capsule(tensor))
    return result if result.stride() == form.strides else allocate(form, home).copy_(result)


def _draw_key(generator: Any) -> _core.Tensor:
    """PyTorch's CPU generator gives each call its key, and so keeps all the state."""
    if generator.device.type != "cpu":
        raise Uncovered("with a generator that is not the CPU's; that one serves every device here")
    offset = torch.empty((), dtype=torch.int64, device="cpu").random_(generator=generator)
    return _core.borrow(_NAME, np.array([generator.initial_seed(), int(offset)], np.uint64))
