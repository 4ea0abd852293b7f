"""`samebits launch`: an unchanged script, with `enable()` called before its first line."""

import argparse
import importlib.util
import json
import os
import runpy
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, NoReturn

import samebits
from samebits._traces.files import check_files, diff_traces
from samebits.cli.printing import print_error

SUMMARY = "run a PyTorch script so that it gives the same bits on every machine, or record it"

_TORCHRUN = "torchrun"
_ENTRY = "from samebits.cli.launch import run_script; run_script()"
_FINDING, _BAD_USAGE = 1, 2

_globals: dict[str, object] = {}
"""The script's live until Python ends, as ever. To free a DDP model sooner can deadlock Gloo."""


class _Settings(NamedTuple):
    device: str | None
    strict: bool
    plain: bool
    audit: bool
    record: str | None
    against: str | None
    is_module: bool
    findings: str | None = None
    """For a rank, a file that it makes if it has any. To fail would end the other ranks."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="where samebits computes; by default, where tensors live")
    parser.add_argument(
        "--no-strict",
        action="store_true",
        help="let PyTorch run what is not covered, and list that at the end",
    )
    parser.add_argument("--plain", action="store_true", help="keep PyTorch's own kernels")
    parser.add_argument("--audit", action="store_true", help="have the judge rule on each call")
    parser.add_argument("--record", metavar="FILE", help="write a trace of the calls, for `diff`")
    parser.add_argument(
        "--against",
        metavar="FILE",
        help="with --record, another run's trace: save and judge the first call that differs",
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT names a module")
    parser.add_argument("script", metavar="SCRIPT", help="a Python file, or torchrun")
    parser.add_argument("arguments", metavar="ARGS", nargs=argparse.REMAINDER, help="the script's")


def execute(options: argparse.Namespace) -> NoReturn:
    """A new interpreter leaves the script its own signals, errors and exit status."""
    if importlib.util.find_spec("torch") is None:
        raise ValueError("launch needs PyTorch, which is not installed")
    if options.plain and (options.device or options.no_strict):
        raise ValueError("--plain leaves all to PyTorch, so it takes no --device or --no-strict")
    if options.device is not None:
        samebits.to_device(0, options.device)
    if options.script != _TORCHRUN and not (options.is_module or Path(options.script).exists()):
        raise ValueError(f"there is no file '{options.script}'; for a module, put -m before it")
    if options.record is not None:
        check_files(Path(options.record), _path(options.against))
    elif options.against is not None:
        raise ValueError("--against needs --record FILE, for this run's own trace")
    settings = _Settings(
        options.device,
        not options.no_strict,
        options.plain,
        options.audit,
        options.record,
        options.against,
        options.is_module,
    )
    words = [json.dumps(settings), options.script, *options.arguments]
    os.execv(sys.executable, [sys.executable, "-c", _ENTRY, *words])


def run_script() -> None:
    encoded, *sys.argv = sys.argv[1:]
    settings = _Settings(*json.loads(encoded))
    if sys.argv[0] == _TORCHRUN and not settings.is_module:
        return _run_ranks(settings)
    if not settings.plain:
        samebits.torch.enable(settings.device, settings.strict)
    if not settings.audit and settings.record is None:
        return _run(settings.is_module)
    status = _run_watched(settings)
    if status and settings.findings:
        Path(settings.findings).touch()
    elif status:
        sys.exit(status)


def _run(is_module: bool) -> None:
    if is_module:
        _globals.update(runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True))
    else:
        sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
        _globals.update(runpy.run_path(sys.argv[0], run_name="__main__"))


def _run_watched(settings: _Settings) -> int:
    """Reports on standard error, also if the script fails. Gives the status if it does not."""
    from samebits.torch._recording.process import recording_process

    process, is_rank = os.getpid(), settings.findings is not None
    audit = log = None
    status = 0
    prefix = f"samebits, rank {os.environ['RANK']}:" if is_rank else "samebits:"
    try:
        with ExitStack() as watchers:
            if settings.audit:
                audit = watchers.enter_context(samebits.torch.audit())
            if settings.record is not None:
                files = Path(settings.record), _path(settings.against)
                try:
                    log = watchers.enter_context(recording_process(*files, is_rank))
                except ValueError as error:
                    print_error(error)
                    sys.exit(_BAD_USAGE)
            try:
                _run(settings.is_module)
            except SystemExit as end:
                if end.code:
                    raise
            # Python would wait for the script's threads only after the trace had been closed.
            threading._shutdown()  # type: ignore[attr-defined]
    finally:
        reports: list[object] = []
        # A child that the script has forked ends here too.
        if os.getpid() == process:
            if audit is not None:
                reports.append(audit)
                status = _FINDING if audit.failures else 0
            if log is not None and log.against is None:
                reports.append(log)
            elif log is not None and log.against is not None:
                try:
                    reports.append(found := diff_traces(log.against, log.file, with_ranks=False))
                    status = status if found.ok else _FINDING
                except ValueError as error:
                    print_error(error)
                    status = _BAD_USAGE
        # One write keeps the ranks' reports apart.
        sys.stderr.write("".join(f"{prefix} {report}\n" for report in reports))
    return status


def _path(name: str | None) -> Path | None:
    return None if name is None else Path(name)


def _run_ranks(settings: _Settings) -> None:
    """Has torchrun start each rank through `run_script`."""
    from torch.distributed import run

    options = run.parse_args(sys.argv[1:])
    if options.no_python or options.run_path:
        sys.exit("samebits: launch takes torchrun without --no-python and --run-path")
    with tempfile.TemporaryDirectory() as folder:
        findings = Path(folder, "findings")
        encoded = json.dumps(settings._replace(is_module=options.module, findings=str(findings)))
        options.training_script_args[:0] = ["-u", "-c", _ENTRY, encoded, options.training_script]
        options.training_script, options.no_python, options.module = sys.executable, True, False
        run.run(options)
        if findings.exists():
            sys.exit(_FINDING)
