"""The worker process: it runs the source text that it is sent, and sends back the arrays."""

import faulthandler
import os
import traceback
import warnings
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Outputs = tuple[NDArray[Any] | None, ...]


class Raised(NamedTuple):
    classes: str
    """The names of the error's class and of its bases."""
    message: str
    traceback: str


def serve(request_pipe: int, reply_pipe: int) -> None:
    """Replies to the first request with the version, and to the others once for each repeat."""
    faulthandler.enable()
    warnings.simplefilter("ignore")
    for pipe in (request_pipe, reply_pipe):
        os.set_inheritable(pipe, False)
    requests = Connection(request_pipe, writable=False)
    replies = Connection(reply_pipe, readable=False)
    names: dict[str, Any] = {}
    preamble, version = requests.recv()
    try:
        exec(preamble, names)
        replies.send(str(eval(version, names)))
    except Exception as error:
        replies.send(_described(error))
        return
    while True:
        source, arrays, repeats, seconds = requests.recv()
        # A hung worker must end even if nobody is left to kill it.
        faulthandler.dump_traceback_later(seconds * (repeats + 1), exit=True)
        code = compile(source, "<string>", "exec")
        seen: list[object] = []
        for _ in range(repeats):
            try:
                # Fresh copies, since a target may write to its inputs.
                scope = names | {name: array.copy() for name, array in arrays.items()}
                exec(code, scope)
                outputs = tuple(map(_numbers, scope.pop("got")))
            except Exception as error:
                replies.send(_described(error))
                break
            del scope
            bits = [x if x is None else (x.dtype, x.shape, x.tobytes()) for x in outputs]
            if bits in seen:
                replies.send(seen.index(bits))
            else:
                seen.append(bits)
                replies.send(list(outputs))
        faulthandler.cancel_dump_traceback_later()


def _numbers(output: NDArray[Any]) -> NDArray[Any] | None:
    if isinstance(output, np.ma.MaskedArray):
        raise ValueError("the result is a masked array")
    if output.dtype.kind in "biufc" or output.dtype.name == "bfloat16":
        return np.asarray(output)
    if output.shape == () and output.item() is None:
        return None
    raise ValueError(f"the result is not an array of numbers; its elements are {output.dtype}")


def _described(error: Exception) -> Raised:
    classes = " ".join(base.__name__ for base in type(error).__mro__)
    message = f"{type(error).__name__}: {error}".strip()
    # The frames of this file, and of the text that it runs, tell the user nothing.
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename not in (__file__, "<string>")
    ]
    return Raised(classes, message, "".join(traceback.format_list(frames)))
