"""Finds a target by the name that the user gave."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from samebits.check.declarations import validate
from samebits.check.targets.numpy_like import cupy_target, jax_target, numpy_target
from samebits.check.targets.onnx_runtime import onnxruntime_target
from samebits.check.targets.our_names import file_target, samebits_target
from samebits.check.targets.pytorch import torch_target
from samebits.check.targets.target import Target

_PLAIN = {"numpy": numpy_target, "jax": jax_target, "cupy": cupy_target}
_WITH_DEVICE: dict[str, Callable[..., Target]] = {
    "torch": torch_target,
    "onnxruntime": onnxruntime_target,
    "samebits": samebits_target,
}


def is_file(name: str) -> bool:
    return name.endswith(".py")


def find_target(
    name: str,
    imports: Sequence[str] = (),
    rules: str | None = None,
    declarations: Mapping[str, str | bool] | None = None,
) -> Target:
    target = file_target(name, rules) if is_file(name) else _built_in(name)
    for module in imports:
        if not all(part.isidentifier() for part in module.split(".")):
            raise ValueError(f"--import takes the name of a module, got {module!r}")
    target = replace(target, imports=tuple(imports), declarations=declarations or {})
    validate(target.declarations)
    return target if rules is None else replace(target, rules=rules, documented=())


def _built_in(name: str) -> Target:
    library, _, device = name.partition(":")
    if name in _PLAIN:
        return _PLAIN[name]()
    if name in _WITH_DEVICE:
        return _WITH_DEVICE[name]()
    if library in _WITH_DEVICE and re.fullmatch(r"[\w:]+", device):
        return _WITH_DEVICE[library](device)
    raise ValueError(
        f"there is no target {name!r}; choose from numpy, torch:DEVICE, jax, cupy, "
        "onnxruntime, samebits[:DEVICE] and FILE.py"
    )
