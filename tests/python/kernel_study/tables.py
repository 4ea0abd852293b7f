"""The rates, as Markdown."""

from kernel_study.scoring import OURS


def _share(holds):
    holds = list(holds)
    return f"{sum(holds)} ({sum(holds) / len(holds):.1%})" if holds else "-"


def _flagged(scores, rule):
    return _share(score.flagged[rule] for score in scores)


def _right_cause(scores):
    return _share(score.has_right_cause for score in scores)


def _markdown(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _summary(honest, faulty, rules):
    # The rivals cannot be told of TF32 or of narrow partial sums, so they are also shown without.
    plain = [score for score in honest if not score.declares]
    heading = [
        "Rule",
        f"False alarms in {len(honest)}",
        f"In the {len(plain)} that declare nothing",
        f"Faults flagged of {len(faulty)}",
        "Right cause",
    ]
    rows = [
        [
            rule,
            *(_flagged(scores, rule) for scores in (honest, plain, faulty)),
            _right_cause(faulty) if rule == OURS else "-",
        ]
        for rule in rules
    ]
    return _markdown(heading, rows)


def _breakdown(title, scores, key, rules):
    with_causes = OURS in rules and scores[0].fault
    rows = []
    for name in sorted({getattr(score, key) for score in scores}):
        group = [score for score in scores if getattr(score, key) == name]
        causes = [_right_cause(group)] if with_causes else []
        rows.append([name, str(len(group)), *(_flagged(group, rule) for rule in rules), *causes])
    causes = ["Right cause"] if with_causes else []
    return _markdown([f"{title}, by {key}", "Cases", *rules, *causes], rows)


def rates(scores):
    honest = [score for score in scores if not score.fault]
    faulty = [score for score in scores if score.fault]
    rules = list(scores[0].flagged)
    tables = [_summary(honest, faulty, rules)]
    for title, group, last in ("False alarms", honest, "source"), ("Flagged", faulty, "fault"):
        if group:
            tables += [_breakdown(title, group, key, rules) for key in ("kind", "dtype", last)]
    if errors := sum(bool(score.error) for score in scores):
        tables.append(f"The judge raised an exception in {errors} cases, which count against it.")
    return "\n\n".join(tables)


def failures(scores):
    return "\n".join(
        f"{score.failure}: {score.description}: {list(score.causes)}"
        for score in scores
        if score.failure
    )
