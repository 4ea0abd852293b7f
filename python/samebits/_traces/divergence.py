"""How far apart two runs are at each call, and where that jumps."""

from collections import deque
from dataclasses import dataclass

from samebits import _core
from samebits._traces.events import HASH, Event, hashes_in, statistics_of

# An estimate from four projections is this many times another of the same size 3 times in 10^6.
_JUMP = 32
# Below these, a distance may be the rounding of the result's type.
_NOISE = {"float64": 1e-12, "float16": 2**-8, "bfloat16": 2**-5}
_NOISE_OF_FLOAT8 = 0.25
_USUAL_NOISE = 1e-5
_RECENT_CALLS = 16
_REMEMBERED_RESULTS = 1 << 16
_MOST_JUMPS = 1000
_MOST_MODULES = 2000
_MOST_STRETCHES = 256


@dataclass
class Jump:
    """The first at one operation of one module."""

    event: Event
    before: float
    after: float
    times: int = 1


def distance_at(a: Event, b: Event, output: int) -> float:
    if a.site.outputs[output].form != b.site.outputs[output].form:
        shapes = (x.site.outputs[output].form.partition("[")[2] for x in (a, b))
        if len(set(shapes)) > 1:
            return 1.0
    return _core.estimated_distance(statistics_of(a, output), statistics_of(b, output))


def differing(a: bytes, b: bytes) -> list[int]:
    """The places at which two lists of hashes differ, as far as both go."""
    if len(a) == len(b) == HASH.size:
        return [] if a == b else [0]
    return [i for i, (x, y) in enumerate(zip(hashes_in(a), hashes_in(b), strict=False)) if x != y]


class Divergence:
    def __init__(self) -> None:
        self.jumps: dict[str, Jump] = {}
        self.modules: dict[str, list[float | None]] = {}
        """The largest distance of each, forward and backward, in the step that first differs."""
        self.stretches: list[float | None] = []
        """The largest distance in each `stretch` of calls. None stands for the same bits."""
        self.stretch = 1
        self._step: int | None = None
        self._recent: deque[float] = deque([0.0], maxlen=_RECENT_CALLS)
        self._results: dict[bytes, float] = {}
        self._older_results: dict[bytes, float] = {}

    @property
    def has_differed(self) -> bool:
        return any(x is not None for x in self.stretches)

    def add_module(self, path: str) -> None:
        if path not in self.modules and len(self.modules) < _MOST_MODULES:
            self.modules[path] = [None, None]

    def add(self, a: Event, b: Event, outputs: list[int]) -> None:
        """`outputs` are those that differ."""
        hashes, largest = hashes_in(b.outputs), 0.0
        for output in outputs:
            distance = distance_at(a, b, output)
            if distance > _NOISE["float64"] and distance > _noise(a, b, output):
                self._note_if_jump(a, b, hashes[output], distance)
            self._results[hashes[output]] = distance
            largest = max(largest, distance)
        if len(self._results) > _REMEMBERED_RESULTS:
            self._older_results, self._results = self._results, {}
        self._recent.append(largest)
        self._chart(b, largest)

    def extend_to(self, number: int) -> None:
        while number > self.stretch * _MOST_STRETCHES:
            old = self.stretches
            self.stretches = [_larger(*old[i : i + 2]) for i in range(0, len(old), 2)]
            self.stretch *= 2
        self.stretches += [None] * ((number - 1) // self.stretch + 1 - len(self.stretches))

    def _known(self, result: bytes) -> float:
        """A transposed view has another hash, as has the result of a call without a counterpart."""
        known = self._results.get(result, self._older_results.get(result))
        return max(self._recent) if known is None else known

    def _note_if_jump(self, a: Event, b: Event, result: bytes, distance: float) -> None:
        if b.site.is_boundary:
            before = self._known(result)
        else:
            inputs = hashes_in(b.inputs)
            before = max((self._known(inputs[i]) for i in differing(a.inputs, b.inputs)), default=0)
        if distance <= _JUMP * before:
            return
        if jump := self.jumps.get(b.place):
            jump.times += 1
        elif len(self.jumps) < _MOST_JUMPS:
            self.jumps[b.place] = Jump(b, before, distance)

    def _chart(self, event: Event, distance: float) -> None:
        number, site = max(event.number, 1), event.site
        if number > self.stretch * len(self.stretches):
            self.extend_to(number)
        at = (number - 1) // self.stretch
        self.stretches[at] = max(self.stretches[at] or 0.0, distance)
        if site.is_boundary != site.backward and (sides := self.modules.get(site.module)):
            step = event.passes - site.backward
            self._step = step if self._step is None else self._step
            if step == self._step:
                sides[site.backward] = _larger(sides[site.backward], distance)


def _noise(a: Event, b: Event, output: int) -> float:
    """That of the coarser of the two types."""
    names = {x.site.outputs[output].form.partition("[")[0] for x in (a, b)}
    return max(
        _NOISE_OF_FLOAT8 if name.startswith("float8") else _NOISE.get(name, _USUAL_NOISE)
        for name in names
    )


def _larger(*distances: float | None) -> float | None:
    return max((x for x in distances if x is not None), default=None)
