"""Writes the golden digests: the oracle's, or the reference's for a large case or one of PyTorch.

Run it through `make golden`. The library embeds the files, so rebuild afterwards.
"""

import argparse
import hashlib
import importlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from samebits import _core
from samebits._cases import (
    call_as_case,
    golden_cases,
    is_layer,
    keywords,
    large_cases,
    outputs_of,
)

ROOT = Path(__file__).resolve().parent.parent
GOLDEN = ROOT / "src/cases/golden.txt"
LARGE = ROOT / "src/cases/large.txt"
TORCH = ROOT / "tests/python/torch/golden.txt"
DIGEST_LENGTH = 32
LAYER_ORACLES = ("layers", "attention", "losses", "windows")


class Entry(NamedTuple):
    """A case's digest on the reference, and the digest by which a witness must confirm it."""

    name: str
    digest: str
    witness: str
    witnessed: str


def oracle_digest(case: _core.Case) -> str:
    """Hashed by the oracle too, so that only the inputs come from the library."""
    oracle = importlib.import_module("oracle")
    inputs = [tensor.numpy() for tensor in case.inputs()]
    if is_layer(case.operation):
        modules = [importlib.import_module(f"oracle.{name}") for name in LAYER_ORACLES]
        formula = next(vars(one)[case.operation] for one in modules if case.operation in vars(one))
        result = call_as_case(case.operation, formula, *inputs, **keywords(case))
    else:
        result = getattr(oracle, case.operation)(*inputs, **keywords(case))
    digests = "".join(oracle.digest(output) for output in outputs_of(result))
    return hashlib.sha256(digests.encode()).hexdigest()[:DIGEST_LENGTH]


def digest_on(device: str, case: _core.Case) -> str:
    return _core.digest_of(case.run(case.inputs(), device))


def read_digests(path: Path) -> dict[str, str]:
    lines = (line.split(" ", 1) for line in path.read_text().splitlines())
    return {name: digest for digest, name in lines}


def library_entries(cases: list[_core.Case]) -> Iterator[Entry]:
    for case in cases:
        digest = digest_on("cpu:reference", case)
        if case.large:
            # The oracle is too slow for a large case, so there the fast kernels are the witness.
            yield Entry(case.name, digest, "cpu", digest_on("cpu", case))
        else:
            yield Entry(case.name, digest, "the oracle", oracle_digest(case))


def torch_entries() -> Iterator[Entry]:
    for cases in importlib.import_module("torch_cases").FAMILIES.values():
        for case in cases:
            yield Entry(case.name, case.digest("cpu:reference"), "cpu", case.digest("cpu"))


def update(path: Path, entries: Iterable[Entry], replace: bool) -> list[str]:
    """Write the file, or leave it alone and return the objections."""
    digests: dict[str, str] = {}
    objections = []
    for entry in entries:
        if entry.name in digests:
            objections.append(f"two cases are named {entry.name}")
        digests[entry.name] = entry.digest
        if entry.witnessed != entry.digest:
            objections.append(f"cpu:reference and {entry.witness} disagree on {entry.name}")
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
    files = {
        "library": (GOLDEN, library_entries(golden_cases())),
        "large": (LARGE, library_entries(large_cases())),
        "torch": (TORCH, torch_entries()),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", choices=files, help="write one file; the large cases take minutes"
    )
    parser.add_argument(
        "--replace",
        action="store_true",
        help="also change or drop existing lines; released bits must never change",
    )
    options = parser.parse_args()
    sys.path += [str(ROOT / "tests/python"), str(ROOT / "tests/python/support")]
    for path, entries in [files[options.only]] if options.only else files.values():
        if objections := update(path, entries, options.replace):
            sys.exit("\n".join([*objections, f"{path.relative_to(ROOT)} was not written"]))
        print(f"{path.relative_to(ROOT)} holds {len(read_digests(path))} digests")


if __name__ == "__main__":
    main()
