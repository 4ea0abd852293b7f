"""`samebits run`."""

import argparse
from pathlib import Path

import samebits
from samebits._cases import outputs_of
from samebits._files import save
from samebits._machine import find_device
from samebits._terminal import print_columns
from samebits._wording import printable, type_and_shape
from samebits.cli.flags import NAMED, add_operation_arguments, function_of
from samebits.cli.inputs import add_file_arguments, explained_by, read_call, refuse_to_replace
from samebits.cli.printing import elements_if_few, print_json

SUMMARY = "compute an operation on arrays in files, and print the digests of the results"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_operation_arguments(parser)
    add_file_arguments(parser)
    parser.add_argument("--device", default="cpu", help="one of `samebits devices` (default: cpu)")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="a .npz, or a .npy for a single result"
    )


def execute(options: argparse.Namespace) -> bool:
    if options.output:
        refuse_to_replace(options.output, options.inputs)
    inputs, keywords, guesses, notes = read_call(options)
    device = find_device(options.device)
    with explained_by(guesses):
        result = function_of(options.operation)(*inputs, **keywords, device=device)
    outputs = dict(zip(NAMED[options.operation].outputs, outputs_of(result), strict=False))
    if options.output:
        save(options.output, outputs)

    if options.json:
        records = [
            {"name": name, "dtype": x.dtype.name, "shape": x.shape, "digest": samebits.digest(x)}
            for name, x in outputs.items()
        ]
        print_json(
            {
                "op": options.operation,
                "device": device.name,
                "outputs": records,
                "notes": [*notes, *guesses],
            }
        )
        return True
    print(f"{options.operation} on {device.name} ({device.description})")
    for note in (*notes, *guesses):
        print(note)
    print_columns([(name, type_and_shape(x), samebits.digest(x)) for name, x in outputs.items()])
    for name, x in outputs.items():
        if elements := elements_if_few(x):
            print(f"{name} = {elements}")
    if options.output:
        print(f"wrote {printable(str(options.output))}")
    return True
