"""Prints the judge's rates on honest results and on planted faults."""

import argparse

from study import operations, scoring, tables


def _names_out_of(known):
    def names(text):
        if unknown := [name for name in text.split(",") if name not in known]:
            raise argparse.ArgumentTypeError(f"no '{unknown[0]}'; choose from {', '.join(known)}")
        return text.split(",")

    return names


def _case_id(text):
    source, _, number = text.rpartition("-")
    if source not in scoring.SOURCES or not number.isdecimal():
        raise argparse.ArgumentTypeError(f"expected an id such as numpy-7, got '{text}'")
    return source, int(number)


def _show(source, number):
    case = scoring.make_case(source, number)
    print(case, scoring.judged(case), sep="\n")
    for fault in scoring.score_of(case).known_faults:
        print(f"A real fault of the library: {fault.what}.")


def main(argv=None):
    parser = argparse.ArgumentParser(prog="python -m study", description=__doc__)
    parser.add_argument(
        "--failures", action="store_true", help="list each false alarm, miss and wrong cause"
    )
    parser.add_argument("--case", type=_case_id, metavar="ID", help="print one case's report")
    parser.add_argument("--ops", type=_names_out_of(operations.ALL), help="such as sum,fft")
    parser.add_argument(
        "--kinds",
        type=_names_out_of(scoring.SOURCES),
        default=scoring.SOURCES,
        help="causes, libraries or orders, such as bit_flip,numpy,pairwise",
    )
    parser.add_argument(
        "--first", type=int, default=0, help="number the cases from here, for a fresh sample"
    )
    options = parser.parse_args(argv)
    if options.case:
        _show(*options.case)
        return
    scores = scoring.run(options.kinds, options.ops, options.first)
    print(tables.rates(scores))
    if options.failures:
        print(f"\n{tables.failures(scores) or 'No failures.'}")


if __name__ == "__main__":
    main()
