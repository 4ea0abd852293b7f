"""`samebits demo`."""

import argparse
import copy
import textwrap
from dataclasses import asdict, dataclass
from typing import Any

import samebits
from samebits import Device, DeviceError, _core
from samebits._arrays import Array, observe
from samebits._cases import function_named, outputs_of
from samebits._operations import OPERATIONS
from samebits._terminal import print_columns
from samebits._wording import type_and_shape
from samebits.cli.demo_cases import CASES, Case, Question
from samebits.cli.devices import distinct_devices
from samebits.cli.printing import elements_if_few, print_json

SUMMARY = "compute five cases from public bug reports on every device here, and judge them"


@dataclass(frozen=True)
class _Outcome:
    call: str
    refusal: str | None
    results: dict[str, str]
    digests: dict[str, str]
    errors: dict[str, str]
    same_bits: bool
    reports: dict[str, dict[str, Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--details",
        action="store_true",
        help="show every call, with each device's digest and the judge's whole reports",
    )
    parser.epilog = "The exit status is 1 if the devices do not all give the same bits."


def execute(options: argparse.Namespace) -> bool:
    devices = distinct_devices()
    if not options.json:
        print("Five cases from public bug reports, computed now on each device here:")
        names = textwrap.fill(", ".join(device.name for device in devices), 79)
        print(f"{names}\n", flush=True)
    records = []
    for number, case in enumerate(CASES, 1):
        answered = [(question, _answer(question, devices)) for question in case.pose()]
        records += [{"case": number, "title": case.title, **asdict(got)} for _, got in answered]
        if options.json:
            continue
        # A device that fails is never hidden behind the flag.
        if options.details or not all(outcome.same_bits for _, outcome in answered):
            print(f"{number}. {case.title}\n")
            for question, outcome in answered:
                _print_outcome(question, outcome)
        else:
            _print_gist(number, case, answered[0][1])
    passed = all(record["same_bits"] for record in records)
    if options.json:
        print_json({"ok": passed, "calls": records})
    elif passed:
        if not options.details:
            print("\nThe judge passes identical, valid (a legal tie) and rounding; wrong is a bug.")
        print(f"All {len(devices)} devices gave the same bits in every case.")
        if not options.details:
            print(f"`samebits demo --details` shows all {len(records)} calls and their reports.")
    else:
        print("The devices did NOT all give the same bits. `samebits selftest` says more.")
    return passed


def _call(question: Question, device: Device) -> tuple[Array, str | None]:
    """The result, or what `out` holds afterwards; and the message of a rightful refusal."""
    function = function_named(question.operation)
    if question.out is None:
        first, *again = (
            function(*question.inputs, **question.keywords, device=device)
            for _ in range(question.runs)
        )
        if any(samebits.digest(result) != samebits.digest(first) for result in again):
            raise DeviceError("its result changed from run to run")
        return first, None
    # Copied together, so that an input which is `out` stays so.
    inputs, out = copy.deepcopy((question.inputs, question.out))
    try:
        function(*inputs, **question.keywords, out=out, device=device)
    except TypeError as error:
        if not question.refused:
            raise
        if out.tobytes() != question.out.tobytes():
            raise DeviceError("it refused the call, but changed out") from error
        return out, str(error)
    if question.refused:
        raise DeviceError("it accepted an out of the wrong type")
    return out, None


def _spelled_call(question: Question) -> str:
    arguments = [type_and_shape(x) for x in question.inputs]
    arguments += [f"{keyword}={value!r}" for keyword, value in question.keywords.items()]
    if question.out is question.inputs[0]:
        arguments.append("out=the first")
    elif question.out is not None:
        arguments.append(f"out={type_and_shape(question.out)}")
    return f"{question.operation}({', '.join(arguments)})"


def _answer(question: Question, devices: list[Device]) -> _Outcome:
    name, inputs, keywords = question.operation, question.inputs, question.keywords
    outputs, refusals, errors = {}, {}, {}
    for device in devices:
        try:
            result, refusals[device.name] = _call(question, device)
            outputs[device.name] = outputs_of(result)
        except DeviceError as error:
            errors[device.name] = str(error)
    digests = {
        device: _core.digest_of([observe(name, x) for x in arrays])
        for device, arrays in outputs.items()
    }
    reference = outputs.get("cpu:reference", ())
    return _Outcome(
        call=_spelled_call(question),
        refusal=refusals.get("cpu:reference"),
        results={
            output: elements_if_few(x) or type_and_shape(x)
            for output, x in zip(OPERATIONS[name].outputs, reference, strict=False)
        },
        digests=digests,
        errors=errors,
        same_bits=not errors and len(set(digests.values())) == 1,
        reports={
            source: samebits.judge(name, inputs, answer, **keywords).to_dict()
            for source, answer in question.answers.items()
        },
    )


def _spelled_results(outcome: _Outcome) -> str:
    return ", ".join(f"{name} {shown}" for name, shown in outcome.results.items())


def _spelled_verdict(report: dict[str, Any]) -> str:
    return ", ".join([report["verdict"], *report["causes"]])


def _print_gist(number: int, case: Case, outcome: _Outcome) -> None:
    print(f"{number}. {case.gist}")
    print(f"   samebits gives {_spelled_results(outcome)}")
    print(f"   {case.source}: {_spelled_verdict(outcome.reports[case.source])}", flush=True)


def _print_outcome(question: Question, outcome: _Outcome) -> None:
    results = _spelled_results(outcome)
    verb = (
        f"raises TypeError:\n  {outcome.refusal}\nand out keeps its" if outcome.refusal else "gives"
    )
    print(textwrap.indent(f"{question.story}\n{outcome.call} {verb} {results}", "   "))
    print_columns([*outcome.digests.items(), *outcome.errors.items()], indent="     ")
    print("     The digests are equal." if outcome.same_bits else "     THE DEVICES DISAGREE.")
    for source, report in outcome.reports.items():
        print(f"   {source}: {_spelled_verdict(report)}")
        if report["verdict"] != "identical":
            print(textwrap.indent(report["text"].rstrip(), "     "))
    print(flush=True)
