"""Prints results as a Markdown table, each row as soon as it is measured."""

from collections.abc import Iterable

from bench.results import Result, Setting
from bench.targets import FRAMEWORKS, SHARE_OF_BANDWIDTH, Target
from bench.timing import ROUNDS

_COLUMNS = (
    "Case",
    "Threads",
    "Ours",
    "Peers",
    "Compared with",
    "Ratio",
    "Target",
    "Bare read or copy",
    "Result",
    "Extra memory",
    "Limit",
)
BLANK = "-"
NOTES = f"""
Times are medians of {ROUNDS} interleaved samples. A ratio is the peer's time over ours, against the
fastest peer unless the target names one. A second ratio is against {" and ".join(FRAMEWORKS)}.
A case that waits for memory is also done at {SHARE_OF_BANDWIDTH:.0%} of a bare read or copy.
Extra memory is the peak resident memory of a first call, beyond its inputs and outputs. Linux
counts it to within a few hundred KiB."""


def heading(setting: Setting) -> str:
    return (
        f"- Host: {setting.processor}, {setting.cores} cores, "
        f"load {setting.load:.1f} at the start\n"
        f"- Device: {setting.device}\n"
        f"- Versions: {', '.join(map(' '.join, setting.versions.items()))}\n\n"
        f"{table(_COLUMNS, [])}"
    )


def cells(result: Result) -> dict[str, str]:
    row = dict.fromkeys(_COLUMNS, BLANK)
    peers = result.peer_seconds
    row["Case"] = f"`{result.case}`"
    row["Threads"] = str(result.threads or BLANK)
    row["Ours"] = duration(result.seconds)
    if peers:
        row["Peers"] = ", ".join(f"{name} {duration(time)}" for name, time in peers.items())
        row["Compared with"] = result.rival
        row["Ratio"] = ratios(result)
        if result.target:
            row["Target"] = aim(result.target)
            row["Result"] = "**missed**" if result.is_missed else "met"
    if result.bare_seconds:
        share = f"{result.share_of_bandwidth:.0%}"
        row["Bare read or copy"] = f"{duration(result.limit_seconds)} (we reach {share})"
    if result.extra_bytes is not None:
        row["Extra memory"] = size(result.extra_bytes)
        row["Limit"] = "O(threads)" if result.byte_limit is None else size(result.byte_limit)
    return row


def ratios(result: Result) -> str:
    has_second = result.target and result.target.over_frameworks
    return f"{result.ratio:.2f}" + (f"; {result.ratio_to_frameworks:.2f}" if has_second else "")


def aim(target: Target) -> str:
    words = f"{target.ratio:.3g}"
    if target.ahead_of:
        words += f", and ahead of {target.ahead_of}"
    if target.over_frameworks:
        words += f"; {target.over_frameworks:.3g}"
    return words


def line(words: Iterable[str]) -> str:
    return f"| {' | '.join(words)} |"


def table(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(columns)
    return "\n".join([line(names), "|---" * len(names) + "|", *map(line, rows)])


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if seconds * scale >= 0.9995:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def size(count: int) -> str:
    return f"{count / 2**20:.1f} MiB" if count >= 2**20 else f"{count / 2**10:.0f} KiB"
