"""`samebits devices`, and the choice of devices for the other subcommands."""

import argparse

import samebits
from samebits import Device
from samebits._terminal import print_columns
from samebits.cli.printing import print_json

SUMMARY = "list the devices usable here"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Give any of these names to --device."


def execute(options: argparse.Namespace) -> bool:
    devices = samebits.devices()
    if options.json:
        print_json({"devices": [device_record(device) for device in devices]})
    else:
        print_columns([(device.name, device.description) for device in devices])
    return True


def device_record(device: Device) -> dict[str, str]:
    return {"name": device.name, "description": device.description}


def distinct_devices() -> list[Device]:
    """Every device but "cpu", which is another name for one of the rest."""
    return [device for device in samebits.devices() if device.name != "cpu"]
