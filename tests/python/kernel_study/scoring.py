"""Puts a case before the judge."""

from dataclasses import dataclass

import samebits as sb

OURS = "samebits"


@dataclass(frozen=True)
class Score:
    description: str
    kind: str
    dtype: str
    source: str
    fault: str | None
    declares: bool
    flagged: dict
    """By the name of each rule, and by ours if the judge was asked."""
    causes: tuple = ()
    has_right_cause: bool = False
    error: str | None = None

    @property
    def failure(self):
        """What the judge got wrong, if anything."""
        if OURS not in self.flagged:
            return None
        if self.error:
            return self.error
        if not self.fault:
            return "false alarm" if self.flagged[OURS] else None
        if not self.flagged[OURS]:
            return "miss"
        return None if self.has_right_cause else "wrong cause"


def judged(case):
    return sb.judge(case.reference, case.inputs, case.outputs, **case.declarations)


def score_of(case, ask_judge=True):
    flagged = {name: not accepted for name, accepted in case.rivals.items()}
    facts = str(case), case.kind, case.dtype, case.source, case.fault, bool(case.declarations)
    if not ask_judge:
        return Score(*facts, flagged)
    try:
        report = judged(case)
    except Exception as error:  # It counts against the judge, as a false alarm or as a miss.
        message = f"{type(error).__name__} ({str(error).partition(chr(10))[0]})"
        return Score(*facts, {OURS: not case.fault} | flagged, error=message)
    causes = tuple(report.causes)
    is_right = not report.ok and not set(case.causes).isdisjoint(causes[:2])
    return Score(*facts, {OURS: not report.ok} | flagged, causes, is_right)
