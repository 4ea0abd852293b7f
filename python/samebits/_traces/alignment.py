"""Lines up the events of two traces, holding only a window of each."""

from collections import deque
from collections.abc import Generator, Hashable, Iterator
from itertools import islice
from typing import Protocol

from samebits._traces.events import Event

WINDOW = 1 << 15
"""A longer stretch that only one trace has is never got past."""

_GLANCE = 8


class Listener(Protocol):
    values_agree: bool
    """Whether all pairs so far have."""

    def pair(self, a: Event, b: Event) -> None: ...

    def gap(self, a: list[Event], b: list[Event], at_end: bool) -> None:
        """With `at_end`, the trace that has no events here has none left."""


class Alignment:
    """The second trace is pushed event by event, so that it can be a run in progress."""

    def __init__(self, first: Iterator[Event], listener: Listener) -> None:
        self._first = first
        self._listener = listener
        self._a: deque[Event] = deque()
        self.waiting: deque[Event] = deque()
        """The second trace's events that the listener has not been told of."""
        self._has_ended = False
        self._steps = self._run()

    def push(self, event: Event) -> None:
        self.waiting.append(event)
        next(self._steps)

    def finish(self) -> None:
        self._has_ended = True
        next(self._steps, None)

    def _run(self) -> Iterator[None]:
        a, b, listener = self._a, self.waiting, self._listener
        while True:
            while not b and not self._has_ended:
                yield
            if not a and (event := next(self._first, None)):
                a.append(event)
            if not a or not b:
                if not a and not b:
                    return
                listener.gap(_take(a, len(a)), _take(b, len(b)), at_end=True)
                continue
            x, y = a[0], b[0]
            if x.place != y.place and _content(x) != _content(y):
                i, j = yield from self._search()
            elif x.inputs != y.inputs and listener.values_agree:
                i, j = yield from self._glance()
            else:
                i = j = 0
            is_found = i < len(a) and j < len(b)
            if i or j:
                listener.gap(_take(a, i), _take(b, j), at_end=False)
            if is_found:
                listener.pair(a.popleft(), b.popleft())

    def _reach(self, count: int) -> Iterator[None]:
        while len(self.waiting) < count and not self._has_ended:
            yield
        self._a.extend(islice(self._first, max(count - len(self._a), 0)))

    def _glance(self) -> Generator[None, None, tuple[int, int]]:
        """An extra call of the same operation looks at first like a call with another input."""
        a, b = self._a, self.waiting
        for step in range(1, _GLANCE + 1):
            yield from self._reach(step + 1)
            for i, j in (step, step), (step, 0), (0, step):
                if i < len(a) and j < len(b) and _content(a[i]) == _content(b[j]):
                    return (0, 0) if i == j else (i, j)
        return 0, 0

    def _search(self) -> Generator[None, None, tuple[int, int]]:
        """Gives the nearest counterparts, or else the lengths of both windows."""
        a, b = self._a, self.waiting
        in_a: dict[Hashable, int] = {}
        in_b: dict[Hashable, int] = {}
        for step in range(WINDOW):
            yield from self._reach(step + 2)
            if step >= max(len(a), len(b)):
                break
            marks_a, marks_b = _landmarks(a, step), _landmarks(b, step)
            for mark in marks_a:
                in_a.setdefault(mark, step)
            for mark in marks_b:
                in_b.setdefault(mark, step)
            found = [(step, in_b[mark]) for mark in marks_a if mark in in_b]
            found += [(in_a[mark], step) for mark in marks_b if mark in in_a]
            if found:
                return min(found, key=sum)
        return len(a), len(b)


def _content(event: Event) -> Hashable:
    if event.site.is_boundary:
        return event.outputs
    return event.site.op, event.inputs, event.arguments


def _landmarks(events: deque[Event], at: int) -> tuple[Hashable, ...]:
    """A module's end is known by its path. A call needs its inputs, or its successor's outline."""
    if at >= len(events):
        return ()
    event = events[at]
    if event.site.is_boundary:
        return (event.place,)
    following = events[at + 1].outline if at + 1 < len(events) else None
    return _content(event), (event.outline, following)


def _take(events: deque[Event], count: int) -> list[Event]:
    return [events.popleft() for _ in range(count)]
