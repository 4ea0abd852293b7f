"""The format of traces and their comparison, on traces that are written by hand."""

import json
import random
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from samebits._traces import alignment, divergence
from samebits._traces import format as trace_format
from samebits._traces.files import diff_traces
from samebits._traces.format import Trace, Writer
from samebits.cli import main
from traces import Run, X, drift_and_jump, layers


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def compared(folder, program):
    for side in "ab":
        with Run(folder / side) as run:
            program(run, side == "b")
    return diff_traces(folder / "a", folder / "b")


def test_the_command_gives_the_first_difference_the_settings_and_the_jump(folder, capsys):
    drift_and_jump(folder)
    assert main(["diff", "a.trace", "b.trace", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    expected = {"op": "aten.mm.default", "module": "layers.1", "source": "model.py:7", "call": 2}
    expected |= {"backward": False, "kind": "output", "report": None}
    assert report["first_difference"].items() >= expected.items()
    assert (report["version"], report["kind"], report["ok"]) == (1, "traces", False)
    assert report["settings"] == {"threads": ["1", "2"]}
    (jump,) = report["jumps"]
    assert jump["module"] == "layers.4" and jump["before"] < 1e-5 and 0.02 < jump["after"] < 0.3
    assert main(["diff", "a.trace", "a.trace", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["first_difference"] is None


def test_the_command_needs_no_pytorch(folder):
    layers(folder / "a")
    code = f"""if True:
        import sys
        sys.path[:0], sys.modules["torch"] = {sys.path!r}, None
        from samebits.cli import main
        sys.exit(main(["diff", "a", "a"]))
    """
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize("error", [0, 0.1])
def test_a_fused_call_is_lined_up_with_its_parts_at_the_end_of_the_module(folder, error):
    def program(run, is_fused):
        x = run.call("embed", X, X + 1, "embed")
        if is_fused:
            x = run.call("fused", x, 6 * x * np.float32(1 + error), "block")
        else:
            x = run.call("add", run.call("mul", x, 3 * x, "block"), 6 * x, "block")
            run.call("statistics", x, abs(x), "block")
        x = run.call("add", run.leave("block", x), x + 2)
        run.call("exp", X, X * np.float32(1 + 1e-7 * is_fused))

    report = compared(folder, program)
    first = report.first_difference
    assert (report.counts["matched"], report.counts["only_in_a"]) == (3, 3)
    if error:
        assert (first.kind, first.op, first.module) == ("call", "fused", "block")
        assert 0.02 < first.distance < 0.3
        assert [(x.op, x.module) for x in report.jumps] == [("Layer.forward", "block")]
    else:
        assert (first.kind, first.op) == ("output", "exp")
        assert "same bits by other calls" in report.text


@pytest.mark.parametrize("extra", ["mul", "sum"])
@pytest.mark.parametrize("at", [0, 3, 6])
def test_an_extra_call_is_no_other_input_and_hides_nothing(folder, extra, at):
    def program(run, is_second):
        for step in range(7):
            if is_second and step == at:
                run.call(extra, -X, X / 3)
            run.call("mul", X + step, X * (step + (is_second and step == 6)))

    report = compared(folder, program)
    assert (report.first_difference.kind, report.first_difference.op) == ("call", extra)
    assert (report.counts["matched"], report.counts["only_in_b"]) == (7, 1)
    assert (report.next_difference.kind, report.next_difference.call) == ("output", 8)


def test_a_run_that_ends_well_but_sooner_went_another_way(folder):
    report = compared(folder, lambda run, is_b: [run.call("f", X, X + i) for i in range(3 - is_b)])
    assert (report.first_difference.kind, report.first_difference.call) == ("call", 3)


def test_a_buffer_gets_its_name_from_its_first_use(folder):
    def program(run, is_second):
        table = run.call("_to_copy", X + is_second, 2 * X + is_second)
        run.call("mul", table, 3 * table, "rope", name="rope.table")

    report = compared(folder, program)
    first = report.first_difference
    assert (first.kind, first.call, first.name) == ("input", 1, "rope.table")
    assert report.state == ["rope.table"]


def test_a_trace_cut_anywhere_is_read_up_to_there_and_never_passes(folder):
    whole = layers(folder / "a").read_bytes()
    matched = []
    for size in range(len(trace_format._MAGIC) + 2, len(whole), 19):
        (folder / "cut").write_bytes(whole[:size])
        report = diff_traces(folder / "a", folder / "cut")
        assert (report.ok, report.first_difference) == (False, None)
        assert "second trace is cut short" in report.text
        matched.append(report.counts["matched"])
    assert sorted(matched) == matched and set(matched) == set(range(13))
    cut = layers(folder / "b", {1: 0.1}).read_bytes()
    (folder / "cut").write_bytes(cut[: len(cut) // 2])
    assert diff_traces(folder / "cut", folder / "a").first_difference.module == "layers.1"


def test_any_damaged_byte_is_an_error(folder):
    whole = layers(folder / "a").read_bytes()
    damages = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*damages[:150], *damages[150::11], whole + b"x", whole.replace(b"\r\n", b"\n")]:
        (folder / "b").write_bytes(damaged)
        with pytest.raises(ValueError, match=r"b: is (damaged|no trace|a trace of version)"):
            list(Trace(folder / "b").events())


DEEP = {"verdict": "", "text": "", "more": json.loads("[" * 99 + "]" * 99)}
SITE = [0, "op", "module", "source", False, False, False, [["self", "form", ""]], []]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("site", [5, *SITE[1:]]),
        ("site", SITE[:-1]),
        ("site", [*SITE[:2], 7, *SITE[3:]]),
        ("site", [*SITE[:-1], [["result", None]]]),
        ("site", "text"),
        ("settings", {"threads": 1}),
        ("part", "rank1/../../secret"),
        ("ruling", {"call": 1, "bundle": "", "remark": "", "report": {"verdict": []}}),
        ("ruling", {"call": 1, "bundle": "", "remark": "", "report": DEEP}),
        ("note", "x" * (17 << 20)),
        ("import", "os"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_record_with_a_good_checksum_is_an_error(folder, capsys, kind, value):
    with Run(folder / "a") as run:
        run.writer.remark(kind, value)
    assert main(["diff", "a", "a"]) == 2
    assert "a: is damaged after call 0" in capsys.readouterr().err


def test_random_fingerprints_never_crash_the_comparison(folder):
    generator = random.Random(0)

    def program(run, _):
        for _ in range(300):
            run.call(generator.choice("fg"), X, X, generator.choice(["", "m", "m.n"]))
            site = generator.choice(list(run.writer._slots))
            run.writer.event(site, generator.randbytes(80), "\udc80")

    assert json.dumps(compared(folder, program).to_dict(), allow_nan=False)


def test_other_files_are_neither_compared_with_a_trace_nor_replaced_by_one(folder, capsys):
    layers(folder / "a")
    np.save("x.npy", X)
    for words, cause in (["a", "x.npy"], "x.npy: is no trace"), (["a"], "name a second"):
        assert main(["diff", *words]) == 2
        assert cause in capsys.readouterr().err
    with pytest.raises(ValueError, match="is no trace; name another"):
        Writer(folder / "x.npy")
    assert (np.load("x.npy") == X).all()
    with pytest.raises(ValueError, match="nothing to compare"):
        compared(folder, lambda *_: None)


def test_a_traces_words_cannot_drive_the_terminal(folder):
    text = drift_and_jump(folder, "\x1b[2J\n", **{"\x07": "\r"}).text
    assert all(line.isprintable() for line in text.split("\n")) and "\\x1b[2J\\n.1" in text


def test_the_rank_at_fault_is_named_and_a_missing_one_is_noted(folder):
    def program(run, is_second):
        run.call("allreduced", X + is_second, X + is_second)
        for part in ("rank1", "rank2"):
            run.writer.remark("part", part)
        layers(folder / f"{run.file.name}.rank1", {0: 0.1 * is_second})

    report = compared(folder, program)
    assert (report.part, report.first_difference.kind) == ("rank1", "output")
    assert "no trace of them here: rank2" in report.text


@pytest.mark.parametrize("has_other_work", [False, True])
def test_in_a_pools_thread_only_another_output_counts(folder, has_other_work):
    def program(run, is_second):
        run.call("f", X, X)
        run.writer.remark("part", "thread-pool-1")
        with Run(folder / f"{run.file.name}.thread-pool-1") as thread:
            thread.call("f", X + (is_second and has_other_work), X + is_second)

    report = compared(folder, program)
    assert report.ok == has_other_work == ("share the work by chance" in report.text)


def test_memory_does_not_grow_with_the_traces(folder, monkeypatch):
    monkeypatch.setattr(alignment, "WINDOW", 50)
    monkeypatch.setattr(divergence, "_REMEMBERED_RESULTS", 50)
    monkeypatch.setattr(trace_format, "_MOST_SITES", 50)

    def peak(calls):
        for side in "ab":
            with Run(folder / side) as run:
                for i in range(calls):
                    op = f"op{i}" if i < calls // 2 else f"{side}{i}"
                    run.call(op, X + i, X + i + np.float32(1e-6 * i * (side == "b")))
        tracemalloc.start()
        counts = diff_traces(folder / "a", folder / "b").counts
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert counts["matched"] == counts["only_in_a"] == counts["only_in_b"] == calls // 2
        return most

    monkeypatch.setattr(divergence, "_MOST_JUMPS", 10)
    assert peak(2000) < 1.2 * peak(400)
