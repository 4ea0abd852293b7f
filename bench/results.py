"""What a contest gives, whether that meets its target, and how a run's results are stored."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bench.targets import FRAMEWORKS, SHARE_OF_BANDWIDTH, Target


@dataclass(frozen=True)
class Result:
    case: str
    seconds: float
    peer_seconds: dict[str, float]
    target: Target | None
    threads: int | None = None
    extra_bytes: int | None = None
    byte_limit: int | None = None
    bare_seconds: float | None = None
    """The time to read or copy the same bytes, for a case that waits for memory."""

    @property
    def rival(self) -> str:
        named = self.target and self.target.against
        return named or min(self.peer_seconds, key=self.peer_seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.peer_seconds[self.rival] / self.seconds

    @property
    def ratio_to_frameworks(self) -> float:
        return min(t for name, t in self.peer_seconds.items() if name in FRAMEWORKS) / self.seconds

    @property
    def limit_seconds(self) -> float:
        """A peer that beats the bare read or copy shows that memory is faster than that."""
        return min(self.bare_seconds or 0, *self.peer_seconds.values())

    @property
    def share_of_bandwidth(self) -> float:
        return self.limit_seconds / self.seconds

    @property
    def is_missed(self) -> bool:
        target = self.target
        if not target or self.share_of_bandwidth >= SHARE_OF_BANDWIDTH:
            return False
        if target.ahead_of and self.seconds >= self.peer_seconds[target.ahead_of]:
            return True
        if target.over_frameworks and self.ratio_to_frameworks < target.over_frameworks:
            return True
        return self.ratio < target.ratio


class Entry(NamedTuple):
    """A case that is yet to be timed, with each of some numbers of threads."""

    name: str
    measure: Callable[[Sequence[int]], Iterable[Result]]


class Setting(NamedTuple):
    processor: str
    cores: int
    load: float
    device: str
    versions: dict[str, str]


@dataclass
class Log:
    """A file with a line of JSON for each entry, so that a run that stops loses only one."""

    path: Path
    setting: Setting | None = None
    results: dict[str, list[Result]] = field(default_factory=dict)
    seconds: float = 0
    is_complete: bool = False

    def __post_init__(self) -> None:
        for line in self.path.read_text().splitlines() if self.path.exists() else []:
            self._take(json.loads(line))

    def begin(self, setting: Setting) -> None:
        self._write(setting=setting._asdict())

    def add(self, entry: str, results: Iterable[Result], seconds: float) -> None:
        self._write(entry=entry, results=list(map(asdict, results)), seconds=seconds)

    def complete(self) -> None:
        self._write(complete=True)

    def _write(self, **record: Any) -> None:
        with self.path.open("a") as file:
            print(json.dumps(record), file=file)
        self._take(record)

    def _take(self, record: dict[str, Any]) -> None:
        if "setting" in record:
            self.setting = Setting(**record["setting"])
        elif "entry" in record:
            self.seconds += record["seconds"]
            self.results[record["entry"]] = [
                Result(**one | {"target": one["target"] and Target(*one["target"])})
                for one in record["results"]
            ]
        else:
            self.is_complete = True
