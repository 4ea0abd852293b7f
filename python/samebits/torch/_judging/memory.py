"""Which value of a reference's graph each tensor holds, through views and writes in place."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from samebits import _core
from samebits._arrays import observe
from samebits._printed import Printing
from samebits._references.graph import ReferenceGraph
from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import Uncovered, Value, layer, name_of


@dataclass
class _Contents:
    """A storage, as one dense tensor that covers it."""

    # While this lives, no other storage gets the same address.
    owner: StorageWeakRef
    value: Value
    strides: tuple[int, ...]
    is_given: bool
    """Whether it is an input of the graph, and so has no error."""

    def flat(self) -> Value:
        return self.value.permute(_order_in_memory(self.strides)).reshape((-1,))


def _order_in_memory(strides: tuple[int, ...]) -> list[int]:
    return sorted(range(len(strides)), key=lambda axis: -strides[axis])


def _covers_storage(x: Tensor) -> bool:
    has_all = x.numel() * x.element_size() == x.untyped_storage().nbytes()
    return bool(has_all and x.permute(_order_in_memory(x.stride())).is_contiguous())


def _whole_storage(x: Tensor) -> Tensor:
    return torch.empty(0, dtype=x.dtype).set_(x.untyped_storage())


def as_torch(x: _core.Tensor) -> Tensor:
    return torch.from_dlpack(_core.host_capsule(x))


class Memory:
    """It calls PyTorch's operations, so no mode may be watching."""

    def __init__(self, reference_graph: ReferenceGraph) -> None:
        self._reference_graph = reference_graph
        self._contents: dict[int, _Contents] = {}
        self._originals: dict[int, Tensor] = {}
        self._overwritten: list[tuple[Tensor, Tensor]] = []

    def is_given(self, x: Tensor) -> bool:
        contents = self._contents.get(x.untyped_storage()._cdata)
        return contents is None or contents.is_given

    def touch(self, x: Tensor, printing: Printing | None = None) -> None:
        """A tensor that no recorded call made becomes an input, with what it holds now."""
        key = x.untyped_storage()._cdata
        if key not in self._contents and x.numel() > 0:
            is_whole = _covers_storage(x) and not x.is_conj() and not x.is_neg()
            copy = self._originals[key] = (x.detach() if is_whole else _whole_storage(x)).clone()
            value = self._reference_graph.input(copy, printing)
            self._contents[key] = _Contents(
                StorageWeakRef(x.untyped_storage()), value, copy.stride(), True
            )

    def read(self, x: Tensor) -> Value:
        if x.numel() == 0:
            return self._reference_graph.input(x.detach().clone())
        self.touch(x)
        contents = self._contents[x.untyped_storage()._cdata]
        value = contents.value
        if value.dtype != name_of(x.dtype):
            if contents.is_given:
                return self._reference_graph.input(x.detach().clone())
            value = self._retyped(contents.flat(), x)
            value = value.as_strided(x.shape, x.storage_offset(), x.stride())
        elif (value.shape, contents.strides, 0) != (x.shape, x.stride(), x.storage_offset()):
            value = contents.flat().as_strided(x.shape, x.storage_offset(), x.stride())
        value = layer("conjugate", value) if x.is_conj() else value
        return _core.map("negative", [value]) if x.is_neg() else value

    def write(self, x: Tensor, value: Value) -> None:
        """After the call that wrote it. A tensor that it wrote a part of must have been touched."""
        if x.numel() == 0:
            return
        key = self._leave_original(x)
        value = value.cast(name_of(x.dtype)).reshape(x.shape)
        strides = x.stride()
        if not _covers_storage(x):
            value, strides = self._with_part(x, value), (1,)
        self._contents[key] = _Contents(StorageWeakRef(x.untyped_storage()), value, strides, False)

    def forget(self, x: Tensor) -> None:
        """An exact call has written it from inputs alone, so it is as good as one itself."""
        self._contents.pop(self._leave_original(x), None)

    def restore(self) -> None:
        """Takes back what the reference wrote to the inputs of its graph, such as a buffer."""
        for storage, original in reversed(self._overwritten):
            if storage.numel() == original.numel():
                storage.copy_(_whole_storage(original))

    def _leave_original(self, x: Tensor) -> int:
        key: int = x.untyped_storage()._cdata
        original = self._originals.pop(key, None)
        if original is not None:
            self._overwritten.append(
                (torch.empty(0, dtype=original.dtype).set_(x.untyped_storage()), original)
            )
        return key

    def _with_part(self, x: Tensor, part: Value) -> Value:
        place = x.shape, x.stride(), x.storage_offset()

        def write(arrays: list[_core.Tensor]) -> list[_core.Tensor]:
            whole, new = map(as_torch, arrays)
            whole.as_strided(*place).copy_(new)
            return arrays[:1]

        whole = _whole_storage(x)
        return self._moved([self.read(whole), part], whole, write)

    def _retyped(self, flat: Value, x: Tensor) -> Value:
        """Complex numbers and their parts are the only two views of the same values."""
        if {flat.dtype, name_of(x.dtype)} not in (
            {"complex64", "float32"},
            {"complex128", "float64"},
        ):
            raise Uncovered(f"a view of {flat.dtype} as {name_of(x.dtype)}")

        def view(arrays: list[_core.Tensor]) -> list[_core.Tensor]:
            old = as_torch(arrays[0])
            return [
                observe(
                    "judge",
                    old.view(old.dtype.to_real() if old.is_complex() else old.dtype.to_complex()),
                )
            ]

        return self._moved([flat], _whole_storage(x), view)

    def _moved(self, operands: list[Value], example: Tensor, function: Any) -> Value:
        return self._reference_graph.graph.callback(
            "moved", operands, [observe("judge", example)], function
        )[0]
