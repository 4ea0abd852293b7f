"""`samebits judge`."""

import argparse

import samebits
from samebits.cli.declarations import add_declarations, read_declarations
from samebits.cli.flags import add_operation_arguments
from samebits.cli.inputs import add_decimals_argument, add_file_arguments, explained_by, read_call
from samebits.cli.outputs import read_outputs, read_outputs_of_reference
from samebits.cli.references import load_reference, names_reference
from samebits.cli.reporting import add_page_argument, deliver

SUMMARY = "decide whether somebody else's outputs are a legal result of an operation"

_ORDERINGS = ("sorted", "stable")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_operation_arguments(parser, takes_reference=True)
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
    add_decimals_argument(parser)
    add_page_argument(parser)
    group = add_declarations(parser)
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
    ordering = {name: value for name in _ORDERINGS if (value := vars(options)[name]) is not None}
    with explained_by(call.guesses):
        if names_reference(options.operation):
            operation = load_reference(options.operation)
            outputs, notes = read_outputs_of_reference(call, options.got, options.decimals)
        else:
            operation = options.operation
            outputs, notes = read_outputs(operation, call, options.got, options.decimals)
        report = samebits.judge(
            operation,
            call.inputs,
            outputs,
            rules=options.rules,
            **call.keywords,
            **ordering,
            **read_declarations(options),
        )
    files = [*options.inputs, *(name for name in options.got if name.lower() != "none")]
    return deliver(options, report, files, [*call.notes, *notes, *call.guesses])
