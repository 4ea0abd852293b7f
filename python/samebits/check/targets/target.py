"""A back end, described by source text.

The worker runs that text and a reproducing script quotes it, so the two cannot disagree.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from samebits._operations import OPERATIONS
from samebits.check.probe import VIEWS, Probe

_DEFAULTS = {
    "ties": "first",
    "descending": False,
    "largest": True,
    "correction": 0,
    "n": None,
    "s": None,
    "norm": "backward",
}
_REFUSAL = (
    r"(?i)\b(NotImplemented|Type)Error\b|module '[\w.]+' has no attribute"
    r"|not[ _]implemented|unimplemented|unsupported|(not|n't) (currently |yet )?support"
    r"|only supports?\b|expected (an? )?(floating|complex|real)"
)


@dataclass(frozen=True)
class Target:
    name: str
    rules: str
    setup: str
    """Runs once, after `import numpy as np`."""
    version: str
    """An expression."""
    calls: Mapping[str, str]
    """By operation, lines of which the last is the result. `{axis}` and the like stand for the
    arguments, `{keywords}` for all of them, and `{out}` for `, out=out` where there is one."""
    put: str = "{}"
    """Turns a NumPy array into the target's kind."""
    get: str = "np.asarray(r)"
    put_bfloat16: str | None = None
    get_bfloat16: str | None = None
    module: str = "np"
    """Where `broadcast_to` is."""
    layouts: tuple[str, ...] = tuple(VIEWS)
    declines: Callable[[Probe], bool] = lambda probe: False
    """Probes whose result the target leaves undefined, or that cannot be put to it."""
    refusal: str = _REFUSAL
    """Matches the errors that mean "unsupported", by their classes and message."""
    documented: tuple[str, ...] = ()
    """Causes that the target's own manual announces."""
    declarations: Mapping[str, str | bool] = field(default_factory=dict)
    """The judge's keywords for a precision that is intended, such as `operands`."""
    device: str | None = "cpu"
    """Our name for the hardware, if we have one."""
    imports: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    set_threads: str | None = ""
    """Source that sets `{}` threads where the usual variables do not; None if nothing can."""
    instruction_sets: Sequence[Mapping[str, str] | str] = ()
    """Each entry is the variables that select an instruction set, or source that does."""

    def preamble(self) -> str:
        imports = [f"import {module}" for module in self.imports]
        return "\n".join(filter(None, ["import numpy as np", self.setup.strip(), *imports]))

    def source(self, probe: Probe) -> str | None:
        """Lines that take the operands' storage to `got`, a list of NumPy arrays."""
        call = self._call(probe)
        layouts = {operand.layout for operand in probe.operands}
        if call is None or not layouts.issubset(self.layouts) or self.declines(probe):
            return None
        lines = ["import ml_dtypes"] if probe.has_bfloat16 else []
        for name, operand in probe.named_operands.items():
            if probe.padding:
                lines.append(f"end, {name} = {name}, np.zeros({probe.shape}, {name}.dtype)")
                lines.append(f"{name}[{probe.padding}:] = end")
            view = operand.view_source(self._put(name, operand.values.dtype.name), self.module)
            if view != name:
                lines.append(f"{name} = {view}")
        if probe.out == "in place":
            lines.append("out = x")
        elif probe.out:
            zeros = f"np.zeros({probe.shape[::-1]}, {probe.dtype!r})"
            lines.append(f"out = {self._put(zeros, probe.dtype)}.swapaxes(0, -1)")
        *steps, result = call.splitlines()
        get = (probe.has_bfloat16 and self.get_bfloat16) or self.get
        if probe.last_results:
            get = f"({get})[-{probe.last_results}:]"
        lines += [*steps, f"result = {result}"]
        lines.append(f"got = [{get} for r in (result if isinstance(result, tuple) else [result])]")
        return "\n".join(lines)

    def _put(self, array: str, dtype: str) -> str:
        return ((dtype == "bfloat16" and self.put_bfloat16) or self.put).format(array)

    def _call(self, probe: Probe) -> str | None:
        template = self.calls.get(probe.op)
        if template is None:
            return None
        taken = set(re.findall(r"\{(\w+)", template))
        needed = {
            name for name, value in probe.arguments.items() if _DEFAULTS.get(name, ...) != value
        }
        if (probe.out and "out" not in taken) or ("keywords" not in taken and needed - taken):
            return None
        keywords = "".join(
            f", {name}=np.dtype({value!r})" if name == "dtype" else f", {name}={value!r}"
            for name, value in probe.arguments.items()
        )
        out = ", out=out" if probe.out else ""
        return template.format(**{**_DEFAULTS, **probe.arguments}, keywords=keywords, out=out)


def alike(template: str, names: str) -> dict[str, str]:
    """The calls of operations that differ only in the name, written OP."""
    return {name: template.replace("OP", name) for name in names.split()}


def namesakes(module: str, names: Iterable[str], out: str = "{out}") -> dict[str, str]:
    """The calls of elementwise operations that the module has under our names."""
    return {name: f"{module}.{name}({', '.join(OPERATIONS[name].inputs)}{out})" for name in names}
