"""`samebits digest`."""

import argparse
from typing import Any

import samebits
from samebits._files import Source, element_type
from samebits._tensors import digest_of_digests
from samebits._terminal import print_columns
from samebits._wording import counted, printable, signature
from samebits.cli.inputs import add_file_arguments, described_type
from samebits.cli.printing import print_json

SUMMARY = "print the digest of an array, or of a checkpoint or folder and each array in it"

_FORMAT_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="FILE", help="FILE, FILE:KEY or FOLDER")
    add_file_arguments(parser)


def execute(options: argparse.Namespace) -> bool:
    source = Source.open(options.name)
    if source.is_container:
        dtype = None if options.file_dtype is None else element_type(options.file_dtype)
    else:
        dtype = described_type(options, [source])
    records: list[dict[str, Any]] = []
    for key in source.every_key:
        member = source.member(key)
        array = member.read(dtype, None if member.shaped and key else options.shape)
        digest = samebits.digest(array)
        records.append(
            {"key": key, "dtype": array.dtype.name, "shape": array.shape, "digest": digest}
        )
    if source.is_container:
        digest = digest_of_digests({x["key"]: x["digest"] for x in records})
    if options.json:
        print_json(
            {"version": _FORMAT_VERSION, "digest": digest, "arrays": records, "notes": source.notes}
        )
        return True
    rows = [
        (x["digest"], signature(x["dtype"], x["shape"]), printable(x["key"] or source.name))
        for x in records
    ]
    if source.is_container:
        rows.append((digest, counted(len(records), "array"), printable(source.name)))
    print_columns(rows)
    for note in source.notes:
        print(note)
    return True
