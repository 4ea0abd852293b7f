"""Writes the few lines that reproduce a failure with the target and NumPy alone."""

import re
import textwrap
from typing import Any

import numpy as np

from samebits.check.attempt import Attempt
from samebits.check.declarations import as_flags
from samebits.check.probe import Array
from samebits.check.targets.target import Target

_FEW_ELEMENTS = 40
_FEW_RESULTS = 8
_REPEATS = 1000


def reproducing_script(target: Target, attempt: Attempt) -> str:
    """It fails for as long as the fault is there. Long inputs come from the files beside it."""
    probe = attempt.probe
    source = (target.source(probe) or "").splitlines()
    imports = [line for line in source if line.startswith("import ")]
    steps = [f"{name} = {_array(name, x.storage())}" for name, x in probe.named_operands.items()]
    if any("Path(" in step for step in steps):
        imports.append("from pathlib import Path")
    steps += [line for line in source if line not in imports]
    if attempt.behaviour == "intermittent" or attempt.varies:
        steps.append("seen.add(b''.join(r.tobytes() for r in got))")
        steps = [
            "seen = set()",
            f"for _ in range({_REPEATS}):",
            textwrap.indent("\n".join(steps), "    "),
            "    assert len(seen) == 1, 'the same input gave another result'",
        ]
    elif not attempt.stop:
        steps += _comparison(attempt)
    declared = f", judged with {as_flags(target.declarations)}" if target.declarations else ""
    return "\n".join([f"# {probe}{declared}", target.preamble(), *imports, "", *steps, ""])


def _array(name: str, x: Array) -> str:
    dtype = repr(x.dtype.name)
    candidates = [f"np.full({x.shape}, {_literal(x.flat[0])}, {dtype})"] if x.size > 4 else []
    if x.size <= _FEW_ELEMENTS:
        candidates.append(f"np.array({_literal(x)}, {dtype})")
    for candidate in candidates:
        # Text cannot carry every NaN, nor every zero of a complex number.
        if eval(candidate, {"np": np}).tobytes() == x.tobytes():
            return candidate
    view = ".view('bfloat16')" if x.dtype.name == "bfloat16" else ""
    return f"np.load(Path(__file__).with_name('{name}.npy')){view}"


def _literal(x: Any) -> str:
    if np.ndim(x):
        return f"[{', '.join(map(_literal, x))}]"
    text = str(float(x) if x.dtype.name == "bfloat16" else x)
    sign = "-" if text == "nan" and np.signbit(x) else ""
    return sign + re.sub(r"(nan|inf)j?", r"np.\1", text)


def _comparison(attempt: Attempt) -> list[str]:
    ours = attempt.probe.our_outputs()
    got = [np.asarray(x) for x in attempt.outputs]
    if attempt.position is None:
        shown = "[(r.dtype.name, r.shape) for r in got]"
        texts = [str([(r.dtype.name, r.shape) for r in arrays]) for arrays in (got, ours)]
    else:
        place = _place(attempt.position, got, ours)
        index = f"[{', '.join(map(str, place))}]" if place else ""
        shown = f"[r{index}.tolist() for r in got{' if r.ndim' if place else ''}]"
        texts = [
            str([r[place].tolist() for r in arrays if r.ndim or not place])
            for arrays in (got, ours[: len(got)])
        ]
    return [
        f"got = str({shown})",
        f"print('got', got, 'where', {texts[1]!r}, 'is right')",
        f"assert got != {texts[0]!r}, 'the fault is still there'",
    ]


def _place(place: tuple[int, ...], got: list[Array], ours: tuple[Array, ...]) -> tuple[int, ...]:
    """Where to look, so that the script shows a few numbers and the worst among them."""
    first = max(got, key=np.ndim)
    if first.size <= _FEW_RESULTS or first.shape != ours[0].shape:
        return ()
    if first[place].size <= _FEW_RESULTS:
        return place
    differing = first[place] != ours[0][place]
    return (*place, *map(int, np.unravel_index(differing.argmax(), differing.shape)))
