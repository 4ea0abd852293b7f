"""`samebits judge`."""

import argparse

import samebits
from samebits.cli.flags import add_operation_arguments
from samebits.cli.inputs import add_file_arguments, explained_by, read_call
from samebits.cli.outputs import read_outputs
from samebits.cli.reporting import add_page_argument, deliver

SUMMARY = "decide whether somebody else's outputs are a legal result of an operation"

_DECLARATIONS = ("operands", "accumulate", "sorted", "stable")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_operation_arguments(parser)
    add_file_arguments(parser)
    parser.add_argument(
        "--got",
        action="extend",
        nargs="+",
        required=True,
        metavar="FILE",
        help="the outputs in order, with `none` for a missing one; or one file that holds them all",
    )
    parser.add_argument(
        "--rules",
        default="any",
        help="which ties are legal: any (the default), what torch, numpy or onnx documents, "
        "or only those of samebits",
    )
    add_page_argument(parser)
    group = parser.add_argument_group("what the other side intended")
    group.add_argument("--operands", metavar="TYPE", help="it narrows inputs to this, such as tf32")
    group.add_argument("--accumulate", metavar="TYPE", help="it adds up in this type")
    group.add_argument(
        "--sorted", action=argparse.BooleanOptionalAction, help="whether its topk is in order"
    )
    group.add_argument(
        "--stable",
        action=argparse.BooleanOptionalAction,
        help="whether its sort or topk keeps equal elements in their input order",
    )


def execute(options: argparse.Namespace) -> bool:
    call = read_call(options)
    declared = {name: value for name in _DECLARATIONS if (value := vars(options)[name]) is not None}
    with explained_by(call.guesses):
        outputs = read_outputs(options.operation, call, options.got)
        report = samebits.judge(
            options.operation,
            call.inputs,
            outputs,
            rules=options.rules,
            **call.keywords,
            **declared,
        )
    files = [*options.inputs, *(name for name in options.got if name.lower() != "none")]
    return deliver(options, report, files, call.guesses)
