"""A run's results as the blocks of Markdown that the manual shows."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from bench.report import BLANK, aim, duration, ratios, size, table
from bench.results import Log, Result
from samebits._operations import MATHS

Case = Sequence[Result]
"""One case's results, from the fewest threads to the most."""

_MEMORY_RESOLUTION = 256 << 10
_TIMES = ("Case", "Ours, 1 thread", "Against", "1 thread", "2 threads", "Target")


def cases_of(log: Log) -> list[Case]:
    cases: dict[str, list[Result]] = defaultdict(list)
    for results in log.results.values():
        for result in results:
            cases[result.case].append(result)
    return list(cases.values())


def blocks(logs: Mapping[str, Log], commit: str) -> dict[str, str]:
    """By the names of their markers."""
    made = {"machine": _machine(logs, commit)}
    for name, part, draw in _BLOCKS:
        log = logs[part]
        remark = "" if log.is_complete else f"This run did not finish its part `{part}`.\n\n"
        made[name] = (remark + (draw(cases_of(log)) if log.results else "")).strip()
    weighed = [*cases_of(logs["operations"]), *cases_of(logs["layers"])]
    made["memory"] = _memory([case[-1] for case in weighed if case[-1].extra_bytes is not None])
    return made


def _machine(logs: Mapping[str, Log], commit: str) -> str:
    rows = []
    for part, log in logs.items():
        if log.setting:
            cases = cases_of(log)
            aimed = [case for case in cases if case[0].target]
            met = sum(not any(result.is_missed for result in case) for case in aimed)
            rows.append(
                [f"`{part}`", str(len(cases)), f"{met} of {len(aimed)}", f"{log.seconds / 60:.1f}"]
            )
    settings = [log.setting for log in logs.values() if log.setting]
    # The models have an environment of their own, so a library may have two versions.
    versions = dict.fromkeys(" ".join(pair) for one in settings for pair in one.versions.items())
    return "\n".join(
        [
            f"- Processor: {settings[0].processor}, {settings[0].cores} cores",
            f"- Device: {settings[0].device}",
            f"- The library's last commit: `{commit}`",
            f"- Versions: {', '.join(versions)}",
            "",
            table(("Part", "Cases", "Targets met", "Minutes"), rows),
        ]
    )


def _short(name: str) -> str:
    """Leaves out what most cases share, and writes large powers of two as such."""
    name = re.sub(r" normal| axis=None", "", name)
    name = re.sub(r"( \w+\[[\d,]+\](?: positive)?)\1", r"\1", name)
    for power in (20, 22, 24):
        name = name.replace(str(2**power), f"2^{power}")
    return f"`{name}`"


def _ratio(result: Result) -> str:
    return f"**{ratios(result)}**" if result.is_missed else ratios(result)


def _times(case: Case, name: Callable[[str], str] = _short) -> list[str]:
    first = case[0]
    return [
        name(first.case),
        duration(first.seconds),
        ", ".join(dict.fromkeys(result.rival for result in case)),
        *map(_ratio, case),
        aim(first.target) if first.target else BLANK,
    ]


def _kind(case: Case) -> str:
    operation = case[0].case.split()[0]
    if case[0].bare_seconds:
        return "bandwidth"
    return "maths" if operation in MATHS else "fourier" if "fft" in operation else "operations"


def _of_kind(kind: str) -> Callable[[Iterable[Case]], str]:
    return lambda cases: table(_TIMES, (_times(case) for case in cases if _kind(case) == kind))


def _bandwidth(cases: Iterable[Case]) -> str:
    def limit(result: Result) -> str:
        return f"{duration(result.limit_seconds)} ({result.share_of_bandwidth:.0%})"

    return table(
        (*_TIMES, "Limit, 1 thread", "Limit, 2 threads"),
        ([*_times(case), *map(limit, case)] for case in cases if _kind(case) == "bandwidth"),
    )


def _in_mode(cases: Iterable[Case]) -> str:
    def rows(case: Case) -> Iterator[list[str]]:
        yield _times(case, lambda name: name)
        for peer in case[0].peer_seconds.keys() - {"torch"}:
            alone = [
                replace(one, peer_seconds={peer: one.peer_seconds[peer]}, target=None)
                for one in case
            ]
            yield _times(alone, lambda name: "The same")

    return table(_TIMES, (row for case in cases for row in rows(case)))


def _shapes(cases: Iterable[Case]) -> str:
    by_operation: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        by_operation[case[0].case.split()[0]].append(case)

    def summary(operation: str, own: list[Case]) -> list[str]:
        columns = zip(*own, strict=True)
        medians = (statistics.median(result.ratio for result in column) for column in columns)
        lowest = min((result for case in own for result in case), key=lambda result: result.ratio)
        return [f"`{operation}`", str(len(own)), *(f"{m:.2f}" for m in medians), _ratio(lowest)]

    columns = ("Operation", "Cases", "Median, 1 thread", "Median, 2 threads", "Lowest")
    text = table(columns, (summary(*pair) for pair in by_operation.items()))
    missed = [c for own in by_operation.values() for c in own if any(r.is_missed for r in c)]
    if not missed:
        return f"{text}\n\nEvery case meets the target."
    return f"{text}\n\nThese cases miss the target:\n\n{table(_TIMES, map(_times, missed))}"


def _clusters(cases: Iterable[Case]) -> str:
    return table(("Case", "Ours", "Against", "Ratio", "Target"), map(_times, cases))


def _memory(results: Sequence[Result]) -> str:
    def row(result: Result) -> list[str]:
        extra, limit = result.extra_bytes or 0, result.byte_limit or 0
        return [
            _short(result.case),
            size(extra) if extra <= limit + _MEMORY_RESOLUTION else f"**{size(extra)}**",
            size(limit),
        ]

    limited = [result for result in results if result.byte_limit]
    text = table(("Case", "Extra memory", "Limit"), map(row, limited))
    if others := [result for result in results if not result.byte_limit]:
        most = max(others, key=lambda result: result.extra_bytes or 0)
        text += (
            f"\n\nOf the other {len(others)} cases, {_short(most.case)} takes the most: "
            f"{size(most.extra_bytes or 0)}."
        )
    return text


_BLOCKS: list[tuple[str, str, Callable[[Iterable[Case]], str]]] = [
    ("models", "models", _in_mode),
    ("layers", "layers", _in_mode),
    *((kind, "operations", _of_kind(kind)) for kind in ("operations", "maths", "fourier")),
    ("bandwidth", "operations", _bandwidth),
    ("shapes", "shapes", _shapes),
    ("clusters", "clusters", _clusters),
]
