"""A question, and one answer to it that is to be judged."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace

from kernel_study.kinds import KINDS


@dataclass(frozen=True)
class Problem:
    kind: str
    options: dict
    """Plain values that follow from the seed, and from which the reference follows."""
    inputs: tuple

    @property
    def o(self):
        return SimpleNamespace(**self.options)

    @cached_property
    def reference(self) -> Callable:
        return KINDS[self.kind].reference(self.o)

    @property
    def dtype(self):
        """The narrowest type in it."""
        return self.options.get("format", self.options["dtype"]).split("_")[0]


@dataclass(frozen=True)
class Case(Problem):
    id: str
    source: str
    method: str
    """How the source went about it."""
    outputs: object
    """A tensor, or a tuple of them where the reference returns one."""
    rivals: dict
    """Whether each rival rule accepts the outputs."""
    error_ratio: float
    """The outputs' error over that of eager PyTorch."""
    declarations: dict = field(default_factory=dict)
    fault: str | None = None
    causes: tuple = ()
    """The names that describe the fault truthfully."""

    def __str__(self):
        shapes = " ".join("x".join(map(str, x.shape)) or "scalar" for x in self.inputs)
        options = " ".join(f"{key}={value}" for key, value in self.options.items())
        declared = "".join(f" declares {key}={value}" for key, value in self.declarations.items())
        fault = f" <{self.fault}>" if self.fault else ""
        method = f" [{self.method}]" if self.method else ""
        return (
            f"{self.id} {self.kind} {self.dtype} {self.source}{fault}{declared}{method}: "
            f"{options} inputs={shapes}"
        )


def as_tuple(outputs):
    return outputs if isinstance(outputs, tuple) else (outputs,)
