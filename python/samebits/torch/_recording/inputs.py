"""What a call is given, as a trace keeps it."""

import zlib
from collections.abc import Mapping
from typing import Any

import torch

from samebits._traces.events import HASH, RANDOM_STATE, Operand
from samebits.torch._recording.fingerprints import dense_parts, form_of, hash_of
from samebits.torch._recording.places import Places
from samebits.torch._schemas import Tensor

_DEEPEST = 4
_LONGEST_ARGUMENTS = 1000


class Inputs:
    """They are read before the call runs, and each time, since NumPy can change one unseen."""

    def __init__(self, given: Mapping[str, Any], places: Places) -> None:
        self.operands: list[Operand] = []
        self.hashes: list[bytes] = []
        self.has_objects = False
        words = []
        for label, value in given.items():
            items = value if isinstance(value, list | tuple) else (value,)
            tensors = [x for x in items if isinstance(x, torch.Tensor)]
            for x in tensors:
                for part in dense_parts(x):
                    self.operands.append(Operand(label, form_of(part), places.name_of(x)))
                    self.hashes.append(hash_of(part))
            if value is not None and len(tensors) < len(items):
                words.append(f"{label}={self._spelled(value)}")
        self.arguments = text = ", ".join(words)
        if len(text) > _LONGEST_ARGUMENTS:
            self.arguments = f"{text[:_LONGEST_ARGUMENTS]}... {zlib.crc32(text.encode()):08x}"

    def add_random_state(self, state: Tensor | None) -> None:
        """None stands for a call that drew nothing."""
        self.operands.append(Operand(RANDOM_STATE, ""))
        self.hashes.append(HASH.pack(0) if state is None else hash_of(state))

    def _spelled(self, value: Any) -> str:
        """Another object's text could hold its address."""
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self._spelled, value))}]"
        self.has_objects |= isinstance(value, torch.ScriptObject)
        is_value = value is None or isinstance(value, int | float | complex | str | torch.dtype)
        return repr(value) if is_value else type(value).__name__


def tensors_in(value: Any, depth: int = _DEEPEST) -> list[Tensor]:
    if isinstance(value, torch.Tensor):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    if depth and isinstance(value, list | tuple | dict):
        return [x for item in items for x in tensors_in(item, depth - 1)]
    return []


def random_state(given: Mapping[str, Any]) -> Tensor:
    if generator := given.get("generator"):
        return generator.get_state()
    devices = [given.get("device"), *(x.device for x in tensors_in(dict(given)))]
    device = next(filter(None, devices), torch.device("cpu"))
    if get_state := getattr(getattr(torch, device.type, None), "get_rng_state", None):
        return get_state(device)
    return torch.get_rng_state()
