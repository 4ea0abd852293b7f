"""Writes the script that repeats a saved call with PyTorch alone."""

import keyword
import math
from typing import TYPE_CHECKING, Any

import torch

from samebits.torch._recording.operators import traits_of
from samebits.torch._recording.settings import PRECISIONS, VARIABLES
from samebits.torch._schemas import Tensor

if TYPE_CHECKING:
    from samebits.torch._recording.bundle import SavedCall

TENSORS = "tensors.pt"

_SETTERS = {
    "threads": "torch.set_num_threads({})",
    "default dtype": "torch.set_default_dtype({})",
    "flush denormal": "torch.set_flush_denormal({})",
    "deterministic algorithms": "torch.use_deterministic_algorithms({}, warn_only=True)",
    "mkldnn": "torch.backends.mkldnn.enabled = {}",
}
_SETTERS_FOR_CUDA = {
    "cudnn": "torch.backends.cudnn.enabled = {}",
    "cudnn benchmark": "torch.backends.cudnn.benchmark = {}",
    "cudnn deterministic": "torch.backends.cudnn.deterministic = {}",
    "float16 accumulation": "torch.backends.cuda.matmul.allow_fp16_accumulation = {}",
}
_SCRIPT = '''\
"""Repeats one call with PyTorch alone. The exit status is 0 if it gives the recorded bits again.

An argument, such as cpu, names another device.
"""

import os
import sys
from pathlib import Path

# Recorded with:
{recorded_with}
# PyTorch reads these as it starts. Set one to another value to see whether it matters.
for name, value in {variables!r}.items():
    os.environ.setdefault(name, value)

import torch

{settings}

device = sys.argv[1] if len(sys.argv) > 1 else {device!r}
saved = torch.load(Path(__file__).with_name({file!r}), map_location=device, weights_only=True)
# A tensor that was loaded cannot grow, as an empty `out` must.
x = [each if each.numel() else each.clone() for each in saved["inputs"]]
{call}
results = list(results) if isinstance(results, (list, tuple)) else [results]
{scratch}results = [each for each in results if each is not None]
results += [each for each in [{written}] if not any(each is other for other in results)]

same = True
for got, recorded in zip(results, saved["outputs"]):
    got, recorded = (each.to_dense().cpu().reshape(-1) for each in (got, recorded))
    if got.shape != recorded.shape:
        print(f"{{got.numel()}} elements, where {{recorded.numel()}} were recorded")
        same = False
        continue
    ours, theirs = (each.clone().view(torch.uint8) for each in (got, recorded))
    differs = (ours != theirs).view(-1, got.element_size()).any(1)
    differs &= ~(got.isnan() & recorded.isnan())
    print(f"{{int(differs.sum())}} of {{got.numel()}} elements differ from the recorded ones")
    for at in differs.nonzero()[:3, 0].tolist():
        print(f"  element {{at}}: {{got[at].item()!r}} here, {{recorded[at].item()!r}} recorded")
    same = same and not differs.any()
sys.exit(0 if same else 1)
'''


def reproducing_script(call: "SavedCall", settings: dict[str, str]) -> tuple[str, dict[str, Any]]:
    """Gives the script and the tensors that it loads. Raises ValueError if it cannot be spelled."""
    inputs: list[Tensor] = []
    traits = traits_of(call.func)
    given = dict(zip(traits.labels, call.args, strict=False)) | dict(call.kwargs)
    if not all(word.isidentifier() for word in traits.name.split(".")):
        raise ValueError("the operator's name is no name of Python's")
    arguments = [_literal(x, inputs) for x in call.args]
    arguments += [
        f"**{{{name!r}: {_literal(x, inputs)}}}"
        if keyword.iskeyword(name)
        else f"{name}={_literal(x, inputs)}"
        for name, x in call.kwargs.items()
    ]
    op = "".join(
        f".__getattr__({word!r})" if keyword.iskeyword(word) else f".{word}"
        for word in traits.name.split(".")
    )
    lines = [f"results = torch.ops{op}({', '.join(arguments)})"]
    if call.func.namespace != "aten":
        lines.insert(0, "# Import the library that defines this operator first.")
    device = call.device
    tensors: dict[str, Any] = {"inputs": inputs, "outputs": call.outputs}
    if call.random_state is not None:
        tensors["random state"] = call.random_state
        owner = "torch" if device.type == "cpu" else "torch.get_device_module(device)"
        lines.insert(0, f'{owner}.set_rng_state(saved["random state"].cpu())')
    written = [
        _literal(x, inputs)
        for name, value in given.items()
        if name in traits.written
        for x in (value if isinstance(value, list | tuple) else [value])
        if x is not None
    ]
    shown = ["torch", "processor", "cpu capability", "devices", "reproducible"]
    script = _SCRIPT.format(
        recorded_with="\n".join(f"#   {x}: {settings[x]!r}" for x in shown if x in settings),
        variables={name: settings[name] for name in VARIABLES if name in settings},
        settings="\n".join(_setting_lines(settings, device.type == "cuda")),
        device=str(device),
        file=TENSORS,
        call="\n".join(lines),
        scratch=f"del results[{traits.scratch.start}:]\n" if traits.scratch.start else "",
        written=", ".join(written),
    )
    return script, tensors


def _setting_lines(settings: dict[str, str], is_cuda: bool) -> list[str]:
    """These values are PyTorch's own words, and none is the user's."""
    setters = _SETTERS | (_SETTERS_FOR_CUDA if is_cuda else {})
    lines = [setter.format(settings[name]) for name, setter in setters.items()]
    for name, (backend, op) in PRECISIONS.items():
        if settings[name] != "none" and (backend == "cuda") == is_cuda:
            owner = "cudnn" if is_cuda and op != "matmul" else backend
            lines.append(f"torch.backends.{owner}.{op}.fp32_precision = {settings[name]!r}")
    return lines


def _literal(x: Any, inputs: list[Tensor]) -> str:
    if isinstance(x, torch.Tensor):
        if not any(x is each for each in inputs):
            inputs.append(x)
        return f"x[{next(i for i, each in enumerate(inputs) if each is x)}]"
    if isinstance(x, list | tuple):
        return f"[{', '.join(_literal(each, inputs) for each in x)}]"
    if isinstance(x, complex):
        return f"complex({_literal(x.real, inputs)}, {_literal(x.imag, inputs)})"
    if isinstance(x, float) and not math.isfinite(x):
        return f"float('{x}')"
    if x is None or type(x) in (bool, int, float, str):
        return repr(x)
    if isinstance(x, torch.dtype | torch.layout | torch.memory_format):
        return str(x)
    if isinstance(x, torch.device):
        return "device"
    if isinstance(x, torch.Generator):
        # Its state goes to the default generator.
        return "None"
    raise ValueError(f"a script cannot spell a {type(x).__name__}")
