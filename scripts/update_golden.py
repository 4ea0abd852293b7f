"""Writes the golden digests: what the oracle computes for every case that is not large.

Run it through `make golden`. The library embeds the file, so rebuild afterwards.
"""

import argparse
import hashlib
import importlib
import sys
from pathlib import Path

from samebits import _core
from samebits._cases import golden_cases, keywords, outputs_of

ROOT = Path(__file__).resolve().parent.parent
GOLDEN = ROOT / "src/cases/golden.txt"
DIGEST_LENGTH = 32


def oracle_digest(case: _core.Case) -> str:
    """Hashed by the oracle too, so that only the inputs come from the library."""
    oracle = importlib.import_module("oracle")
    inputs = [tensor.numpy() for tensor in case.inputs()]
    result = getattr(oracle, case.operation)(*inputs, **keywords(case))
    digests = "".join(oracle.digest(output) for output in outputs_of(result))
    return hashlib.sha256(digests.encode()).hexdigest()[:DIGEST_LENGTH]


def read_digests(path: Path) -> dict[str, str]:
    lines = (line.split(" ", 1) for line in path.read_text().splitlines())
    return {name: digest for digest, name in lines}


def update(path: Path, cases: list[_core.Case], replace: bool) -> list[str]:
    """Write the file, or leave it alone and return the objections."""
    digests: dict[str, str] = {}
    objections = []
    for case in cases:
        if case.name in digests:
            objections.append(f"two cases are named {case.name}")
        digests[case.name] = oracle_digest(case)
        if _core.digest_of(case.run(case.inputs(), "cpu:reference")) != digests[case.name]:
            objections.append(f"cpu:reference and the oracle disagree on {case.name}")
    if not replace:
        objections += [
            f"{name} would be {'changed' if name in digests else 'dropped'}, which needs --replace"
            for name, digest in read_digests(path).items()
            if digests.get(name) != digest
        ]
    if not objections:
        path.write_text("".join(f"{digest} {name}\n" for name, digest in digests.items()))
    return objections


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--replace",
        action="store_true",
        help="also change or drop existing lines; released bits must never change",
    )
    replace = parser.parse_args().replace
    sys.path.append(str(ROOT / "tests/python"))
    cases = golden_cases()
    if objections := update(GOLDEN, cases, replace):
        sys.exit("\n".join([*objections, f"{GOLDEN.name} was not written"]))
    print(f"{GOLDEN.relative_to(ROOT)} holds {len(cases)} digests")


if __name__ == "__main__":
    main()
