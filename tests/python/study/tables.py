"""The rates, in Markdown."""

from study.library_faults import LIBRARY_FAULTS

_ASSERT_CLOSE = {
    "`assert_close` rejects": lambda score: not score.close,
    "With `equal_nan`": lambda score: not score.close_if_nans_are_equal,
}
_ALARMS = {"False alarms": lambda score: score.flagged, **_ASSERT_CLOSE}
_CATCHES = {
    "Flagged": lambda score: score.flagged,
    "Right cause in the first two": lambda score: score.has_right_cause,
    **_ASSERT_CLOSE,
}
_GUESSES = {
    "Flagged": lambda score: score.flagged,
    "A guessed cause": lambda score: score.has_guessed_cause,
}


def _share(scores, holds):
    count = sum(map(holds, scores))
    return f"{count} ({count / len(scores):.1%})"


def _table(heading, groups, columns):
    rows = [
        [name, str(len(scores)), *(_share(scores, holds) for holds in columns.values())]
        for name, scores in groups.items()
        if scores
    ]
    lines = [[heading, "Cases", *columns], ["---"] * (2 + len(columns)), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if rows else ""


def _by_source(scores):
    groups = {}
    for score in scores:
        groups.setdefault(f"`{score.source}`", []).append(score)
    return groups | {"All": scores}


def _by_library_fault(scores):
    groups = {}
    for fault in LIBRARY_FAULTS:
        found = [score for score in scores if score.known_faults[:1] == [fault]]
        groups[f"{fault.what} ({', '.join(sorted({score.source for score in found}))})"] = found
    return groups


def rates(scores):
    tables = [
        _table("Honest source", _by_source([t for t in scores if t.is_honest]), _ALARMS),
        _table("Planted fault", _by_source([t for t in scores if t.is_planted]), _CATCHES),
        _table("One wrong value", _by_source([t for t in scores if t.is_lone]), _GUESSES),
        _table("Real library fault", _by_library_fault(scores), _CATCHES),
    ]
    return "\n\n".join(filter(None, tables))


def failures(scores):
    return "\n".join(
        f"{score.failure}: {score.description}: {score.verdict} {score.causes}"
        for score in scores
        if score.failure
    )
