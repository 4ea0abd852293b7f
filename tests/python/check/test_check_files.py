"""What `samebits check` writes and reads: reports, known failures and bundles."""

import json
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from checking import STARTS_PAST_THE_END, write_argmax
from samebits.check.known import Entry, read_known
from samebits.cli import main

RUN = "backend.py --ops argmax"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(file).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def junit_outcomes(file):
    cases = ElementTree.parse(file).iter("testcase")
    return {case.get("name"): [child.tag for child in case] for case in cases}


def test_the_matrix_and_the_finding_reach_every_report(check):
    write_argmax(STARTS_PAST_THE_END, ("float32", "int8"))
    status, out, _ = check.text(f"{RUN} --html page.html --junit tests.xml")
    header, row = (line.split() for line in out.splitlines()[2:4])
    marks = dict(zip(header, row[1:], strict=True))
    assert (status, marks["f32"], marks["i8"], marks["bf16"]) == (1, "X", "=", "-")
    assert "1. wrong: index_out_of_range" in out

    page = Page("page.html")
    cells = {tag[1]["title"]: tag[1]["class"] for tag in page.tags if "wrong" in str(tag[1])}
    assert list(cells.values()) == ["fail"]
    assert next(iter(cells)).startswith("argmax float32: wrong, index_out_of_range")
    assert {("a", "#finding-1"), ("section", "finding-1")} <= {
        (tag, fields.get("href") or fields.get("id")) for tag, fields in page.tags
    }
    assert "backend.argmax(x, axis=-1)" in page.text

    outcomes = junit_outcomes("tests.xml")
    assert [outcomes[name] for name in ("float32", "int8", "bool")] == [
        ["failure"],
        [],
        ["skipped"],
    ]
    suite = ElementTree.parse("tests.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("13", "1", "11")


def test_a_targets_message_stays_text(check, monkeypatch):
    monkeypatch.setattr("samebits.check.shrink._ATTEMPTS", 0)
    write_argmax(r"raise RuntimeError('<script>\x1b[2J\x00\"&')")
    _, out, _ = check.text(f"{RUN} --html page.html --junit tests.xml")
    assert r"<script>\x1b[2J\x00" in out
    assert "script" not in [tag for tag, _ in Page("page.html").tags]
    assert "RuntimeError: <script>" in Page("page.html").text
    assert "RuntimeError: <script>" in ElementTree.parse("tests.xml").find(".//error").text


def test_only_new_failures_fail_a_run_with_known_ones(check):
    write_argmax(STARTS_PAST_THE_END)
    Path("known.txt").write_text("sum * *  # ticket 12")
    check.report(f"{RUN} --write-known known.txt", 1)
    assert Path("known.txt").read_text() == (
        "sum * *  # ticket 12\nargmax float32 index_out_of_range\n"
    )
    (finding,) = check.report(f"{RUN} --known known.txt --junit tests.xml", 0)["findings"]
    assert finding["known"]
    assert junit_outcomes("tests.xml")["float32"] == ["skipped"]

    write_argmax(STARTS_PAST_THE_END, ("float32", "float64"))
    new, old = check.report(f"{RUN} --known known.txt", 1)["findings"]
    assert (new["known"], new["places"], old["known"]) == (False, {"argmax": ["float64"]}, True)

    write_argmax("x = np.where(np.isnan(x), -np.inf, x)")
    report = check.report(f"{RUN} --known known.txt --write-known fresh.txt", 1)
    assert report["notes"] == [
        "Known failures that did not occur: argmax float32 index_out_of_range."
    ]
    assert read_known(Path("fresh.txt")) == [Entry("argmax", "float32", "nan_dropped")]


def test_known_failures_are_read_as_people_type_them(tmp_path):
    file = tmp_path / "known.txt"
    typed = "\ufeff# ours\r\n\r\n  Mode,\tFloat32 , nan_dropped # old\r\nfft.fft\r\n*\u00a0float16"
    file.write_bytes(typed.encode())
    assert read_known(file) == [
        Entry("mode", "float32", "nan_dropped"),
        Entry("fft", "*", "*"),
        Entry("*", "float16", "*"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\nargmaxx float32", "line 2: there is no operation 'argmaxx'"),
        (b"mode nan_dropped", "line 1: expected a type such as float32"),
        (b"mode float32 nan_dropped since May", "got 5 words"),
        (b"version 2", "reads version 1"),
        ("mode".encode("utf-16"), "is not UTF-8"),
        pytest.param(b"#" * (2**20 + 1), "at most", id="huge"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_file_of_known_failures_is_refused(check, content, message):
    if content is not None:
        Path("known.txt").write_bytes(content)
    assert message in check.error("numpy --known known.txt")


@pytest.fixture(scope="module")
def saved_bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_argmax("if x.strides[-1] == 8: return np.argmax(x, axis) * 0 - 1")
        assert main(["check", *RUN.split()]) == 1
    (bundle,) = (folder / "samebits-findings").iterdir()
    return bundle


@pytest.fixture
def bundle(saved_bundle, check):
    return Path(shutil.copytree(saved_bundle, "bundle"))


def edit(bundle, **changes):
    file = bundle / "bundle.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_replay_keeps_the_layout_and_tells_when_the_fault_is_fixed(check, bundle):
    write_argmax("if x.strides[-1] == 8: return np.argmax(x, axis) * 0 - 1")
    report = check.report("backend.py --replay bundle", 1)
    assert [(row["op"], row["verdict"]) for row in report["results"]] == [("argmax", "wrong")]
    write_argmax()
    check.report("backend.py --replay bundle/bundle.json", 0)


def test_replay_runs_no_code_that_a_bundle_holds_or_names(check, bundle):
    for file in ("backend.py", "bundle/reproduce.py"):
        Path(file).write_text("open('ran', 'w')")
    assert "name the target yourself" in check.error("--replay bundle")
    edit(bundle, target="numpy", imports=["backend"])
    assert "name the target yourself" in check.error("--replay bundle")
    edit(bundle, imports=[])
    assert check.report("--replay bundle", 0)["target"] == "numpy"
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, '"version" must be 1'),
        ({"op": ["argmax"]}, '"op" must be an operation'),
        ({"arguments": {"axis": "print(1)"}}, '"arguments" must be arguments of argmax'),
        ({"arguments": {"axis": 7}}, "axis"),
        ({"layouts": ["diagonal"]}, '"layouts" must be'),
        ({"shapes": [[5, 5]]}, "x.npy does not hold"),
        ({"shapes": [[10**6, 10**6]]}, "no input that check makes"),
        ({"padding": 2**60}, "more than"),
        ({"rules": None}, '"rules" must be'),
        ({"declarations": {"axis": "0"}}, '"declarations" must be'),
        ({"declarations": {"operands": "tf32\nprint(1)"}}, '"declarations" must be'),
        ({"declarations": {"operands": "int8"}}, "int8"),
        ({"target": "torch:cpu'"}, "there is no target"),
    ],
)
def test_a_bad_field_of_a_bundle_is_named(check, bundle, changes, message):
    edit(bundle, **{"target": "numpy"} | changes)
    assert message in check.error("--replay bundle")


def test_damaged_bundles_are_refused(check, bundle):
    np.save(bundle / "x.npy", np.array([{}]), allow_pickle=True)
    assert "never unpickled" in check.error("numpy --replay bundle")
    (bundle / "x.npy").unlink()
    assert "x.npy" in check.error("numpy --replay bundle")
    for text, message in [("{", "not JSON"), ("[" * 10**5, "not JSON"), ("[]", "is missing")]:
        (bundle / "bundle.json").write_text(text)
        assert message in check.error("numpy --replay bundle")
    assert "expected a bundle" in check.error("numpy --replay absent")
