"""The `samebits` command. Each subcommand is a module with `add_arguments` and `execute`.

The command is the public interface. These modules may change in any release.
"""

import argparse
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from typing import NoReturn

from samebits import DeviceError, __version__
from samebits.cli import check, demo, devices, diff, digest, judge, launch, run, selftest
from samebits.cli.flags import attach_axis_values
from samebits.cli.printing import print_error

_SUBCOMMANDS = {
    "demo": demo,
    "devices": devices,
    "launch": launch,
    "run": run,
    "judge": judge,
    "check": check,
    "diff": diff,
    "digest": digest,
    "selftest": selftest,
}
_BAD_USAGE = 2
_KILLED_BY = 128  # Shells report a signal as this plus its number.
_SECONDS_TO_TIDY_UP = 1


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see {self.prog} --help")


def command() -> NoReturn:
    """Python sees Ctrl-C only between calls into the library, so a thread watches for it too."""
    reader, writer = os.pipe()

    def end_after_ctrl_c() -> None:
        while os.read(reader, 1)[0] != signal.SIGINT:
            pass
        time.sleep(_SECONDS_TO_TIDY_UP)
        os._exit(_KILLED_BY + signal.SIGINT)

    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    threading.Thread(target=end_after_ctrl_c, daemon=True).start()
    sys.exit(main())


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    if sys.stdout is None:
        print_error(ValueError("standard output is closed; send it to /dev/null instead"))
        return _BAD_USAGE
    try:
        try:
            words = list(sys.argv[1:] if argv is None else argv)
            # What follows `launch` belongs to a script, and stays as it was typed.
            is_launch = words[:1] == ["launch"]
            options = _parser().parse_args(words if is_launch else attach_axis_values(words))
            passed = _SUBCOMMANDS[options.command].execute(options)
        finally:
            _flush()
    except BrokenPipeError:
        return _KILLED_BY + signal.SIGPIPE
    except KeyboardInterrupt:
        return _KILLED_BY + signal.SIGINT
    except (DeviceError, IndexError, MemoryError, OSError, TypeError, ValueError) as error:
        print_error(error)
        return _BAD_USAGE
    return 0 if passed else 1


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes again at exit, and would complain there.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="samebits",
        description="Tensor operations with the same bits on every device, and a judge for others.",
        epilog="Exit status: 0 for a pass, 1 for a finding, 2 for bad usage or unreadable input.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"samebits {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in _SUBCOMMANDS.items():
        command = commands.add_parser(
            name,
            help=module.SUMMARY,
            description=module.SUMMARY,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        if module is not launch:
            command.add_argument(
                "--json", action="store_true", help="print the report alone, as JSON"
            )
    return parser
