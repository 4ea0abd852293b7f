"""`samebits judge`."""

import argparse

import samebits
from samebits._files import archive_keys
from samebits.cli.operations import (
    JUDGED_OPERATIONS,
    add_operation_arguments,
    given_keywords,
    load_inputs,
)
from samebits.cli.printing import print_json

SUMMARY = "decide whether somebody else's outputs are a legal result of an operation"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_operation_arguments(parser, JUDGED_OPERATIONS)
    parser.add_argument(
        "--got",
        action="extend",
        nargs="+",
        required=True,
        metavar="FILE",
        help="the outputs in order, with `none` for a missing one; or one .npz that `run` wrote",
    )
    parser.add_argument(
        "--rules",
        default="any",
        help="which ties are legal: any (the default), what torch, numpy or onnx documents, "
        "or only those of samebits",
    )


def execute(options: argparse.Namespace) -> bool:
    keywords = given_keywords(options)
    inputs = load_inputs(options)
    outputs = tuple(
        None if path is None else samebits.load(path, bfloat16=options.bfloat16)
        for path in _output_paths(options.got, JUDGED_OPERATIONS[options.operation].outputs)
    )
    report = samebits.judge(options.operation, inputs, outputs, rules=options.rules, **keywords)
    if options.json:
        print_json(report.to_dict())
    else:
        print(str(report).rstrip())
    return report.ok


def _output_paths(got: list[str], names: tuple[str, ...]) -> list[str | None]:
    paths = [None if path.lower() == "none" else path for path in got]
    keys = archive_keys(paths[0]) if len(paths) == 1 and paths[0] else []
    # An archive is taken apart only if that leaves none of its arrays unjudged.
    if keys and set(keys) <= set(names):
        return [f"{paths[0]}:{name}" if name in keys else None for name in names]
    return paths
