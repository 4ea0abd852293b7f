"""One call saved as a folder: call.json, tensors.pt and reproduce.py."""

import io
import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from samebits._atomic import replace_together
from samebits._report import Report
from samebits._traces.events import Event
from samebits.torch._judging.calls import judge_call
from samebits.torch._recording.fingerprints import Unseen
from samebits.torch._recording.script import TENSORS, reproducing_script
from samebits.torch._schemas import Arguments, Keywords, Operator, Tensor, is_plain

BUNDLE_VERSION = 1


class SavedCall(NamedTuple):
    """The arguments are as they were before the call."""

    func: Operator
    args: Arguments
    kwargs: Keywords
    result: Any
    outputs: list[Tensor]
    """Those of the trace: the results, and then what else was written."""
    random_state: Tensor | None
    device: Any

    @property
    def size(self) -> int:
        tensors = (x for x in tree_leaves(self[1:]) if isinstance(x, torch.Tensor))
        return sum(x.untyped_storage().nbytes() for x in tensors if is_plain(x))


def copied(values: Any, copies: dict[int, Tensor]) -> Any:
    """Each tensor is copied once, with its strides, since those can choose the kernel."""

    def copy(x: Tensor) -> Tensor:
        if id(x) not in copies:
            copies[id(x)] = _with_own_memory(x.detach())
        return copies[id(x)]

    return tree_map_only(torch.Tensor, copy, values)


def _with_own_memory(x: Tensor) -> Tensor:
    if not (x.is_cpu or x.is_cuda):
        # Not every device has strides, or a way to save a tensor.
        return x.cpu()
    if not is_plain(x) or x.numel() == 0 or x._is_zerotensor():
        return x.clone()
    span = 1 + sum((size - 1) * stride for size, stride in zip(x.shape, x.stride(), strict=True))
    return x.as_strided([span], [1]).clone().as_strided(x.shape, x.stride())


def judge_and_write(
    call: SavedCall | None, event: Event, folder: Path
) -> tuple[Report | None, dict[str, Any]]:
    """Also gives the trace's record of it. A lack of memory or disk does not end the run."""
    ruling: dict[str, Any] = {"call": event.number, "report": None, "bundle": "", "remark": ""}
    if call is None:
        return None, ruling | {"remark": "The call's tensors were not kept, so it has no bundle."}
    with Unseen(), torch.no_grad(), torch._C._DisableAutocast():
        try:
            report = judge_call(call.func, call.args, call.kwargs, call.result)
            ruling["report"] = None if report is None else report.to_dict()
            ruling["remark"] = "There is no judge for this call." if report is None else ""
        except (MemoryError, RuntimeError) as error:
            report, ruling["remark"] = None, f"The judge could not rule: {error}."
        try:
            _write(call, event, ruling["report"], folder)
            ruling["bundle"] = str(folder)
        except (OSError, RuntimeError, ValueError) as error:
            ruling["remark"] = f"{ruling['remark']} It has no bundle: {error}.".lstrip()
    return report, ruling


def _write(call: SavedCall, event: Event, report: dict[str, Any] | None, folder: Path) -> None:
    script, tensors = reproducing_script(call, event.settings)
    stream = io.BytesIO()
    torch.save(tensors, stream)
    manifest = {
        "version": BUNDLE_VERSION,
        **dict(zip(event.site._fields, event.site[:4], strict=False)),
        "call": event.number,
        "settings": event.settings,
        "report": report,
    }
    folder.mkdir(exist_ok=True)
    replace_together(
        {
            folder / TENSORS: stream.getvalue(),
            folder / "reproduce.py": script.encode(),
            folder / "call.json": f"{json.dumps(manifest, indent=2)}\n".encode(),
        }
    )
