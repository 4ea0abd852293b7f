"""Runs the databases whole, and fails if an entry is wrong or too few operations agree."""

import argparse
import multiprocessing
import re
import sys
import warnings
from collections import Counter

import torch

import samebits as sb
from databases import modules, operations, optimisers
from databases.comparing import AGREES, WRONG

DATABASES = {"operations": operations, "modules": modules, "optimisers": optimisers}
LEAST_AGREEING_OPERATIONS = 580


def _check(job):
    title, name, every = job
    return DATABASES[title].check(name, every)


def main():
    parser = argparse.ArgumentParser(prog="python -m databases", description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="only entries such as modules/nn.GRU"
    )
    parser.add_argument("--every", type=int, default=1, help="take one of each so many samples")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    sb.set_num_threads(1)
    passed = True
    with multiprocessing.get_context("fork").Pool() as pool:
        for title, database in DATABASES.items():
            names = [x for x in database.ENTRIES if re.search(options.pattern, f"{title}/{x}")]
            counts = Counter()
            for outcome in pool.imap(_check, [(title, name, options.every) for name in names]):
                counts[outcome.verdict] += 1
                for detail in outcome.details:
                    print(f"{outcome.verdict} {outcome.name}: {detail.splitlines()[0][:300]}")
            print(f"{title}: {len(names)} in all, {dict(counts)}", flush=True)
            is_whole = database is operations and not options.pattern
            passed &= counts[WRONG] == 0
            passed &= not is_whole or counts[AGREES] >= LEAST_AGREEING_OPERATIONS
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
