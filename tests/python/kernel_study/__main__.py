"""Prints the rates of the judge and of three usual rules, on honest and on faulty kernels."""

import argparse
import os
import re

import torch

from kernel_study import SOURCES, get_case, sample, scoring, tables


def _parser():
    parser = argparse.ArgumentParser(prog="python -m kernel_study", description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, help="the first seed, for a fresh sample")
    add("--honest", type=int, default=2000, help="the number of honest seeds")
    add("--faults", type=int, default=1000, help="the number of planted faults")
    add("--sources", nargs="+", choices=SOURCES, default=SOURCES, help="of the honest results")
    add("--only", type=re.compile, metavar="REGEX", help="judge the cases whose line matches")
    add("--failures", action="store_true", help="list each false alarm, miss and wrong cause")
    add("--case", metavar="ID", help="print the report of one case, such as fault-7")
    add("--cache", metavar="DIR", help="keep the cases here, and reuse those that are")
    add("--rivals-only", action="store_true", help="do not ask the judge")
    return parser


def main(argv=None):
    parser = _parser()
    options = parser.parse_args(argv)
    # Libraries split their sums by thread, and a seed should give one result.
    torch.set_num_threads(1)
    # Triton reads this when it is imported, which PyTorch may do before any case needs it.
    os.environ["TRITON_INTERPRET"] = "1"
    if options.case:
        case = get_case(options.case, options.cache)
        print(case, scoring.judged(case), sep="\n")
        return
    cases = sample(options.first, options.honest, options.faults, options.sources, options.cache)
    scores = [
        scoring.score_of(case, ask_judge=not options.rivals_only)
        for case in cases
        if not options.only or options.only.search(str(case))
    ]
    if not scores:
        parser.error("no case matches")
    print(tables.rates(scores))
    if options.failures:
        print(f"\n{tables.failures(scores) or 'No failures.'}")


if __name__ == "__main__":
    main()
