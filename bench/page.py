"""Runs the whole benchmark, and rewrites the manual's speed figures and chart from that run alone.

Results are kept in build/bench/COMMIT as they come. The command skips what is there already, so a
run can be stopped and taken up again. Delete a part's file to time it afresh.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from bench import chart, tables
from bench.parts import PARTS
from bench.results import Log

_ROOT = Path(__file__).resolve().parents[1]
_LIBRARY = ("CMakeLists.txt", "cmake", "include", "python", "src")

# Each heading's labels, and the cases that they stand for.
_HEADLINES = {
    "Whole models, against plain PyTorch": {
        "ResNet-18": "ResNet-18, 4 images",
        "BERT-base": "BERT-base, 2 x 128 tokens",
        "A training step of distilgpt2": "distilgpt2, a training step on 8 x 128",
        "Decoding SmolLM2-135M": "SmolLM2-135M, generate 32 tokens",
        "One token of it, compiled": "SmolLM2-135M, one token, compiled",
    },
    "Single operations, against the fastest peer": {
        "mode of 4,096 rows": "mode float32[4096,1024] normal axis=-1",
        "argmax": "argmax float32[16777216] normal axis=None",
        "Exact sum": "sum float32[16777216] normal axis=None",
        "Correctly rounded exp": "exp float32[4194304] normal",
        "fft": "fft complex64[1048576] normal",
        "matmul": "matmul float32[1024,1024] normal float32[1024,1024] normal",
    },
}


def last_commit() -> str:
    """Of the library, so that a commit to the manual does not end a run."""

    def git(*words: str) -> str:
        return subprocess.check_output(["git", *words, "--", *_LIBRARY], cwd=_ROOT, text=True)

    changed = "-changed" if git("status", "--porcelain") else ""
    return git("log", "-1", "--format=%h").strip() + changed


def measure(part: str, folder: Path) -> None:
    log = Log(folder / f"{part}.jsonl")
    if not log.is_complete:
        python = _ROOT / ".env-models/bin/python" if part == "models" else sys.executable
        command = [str(python), "-m", "bench", "--part", part, "--log", str(log.path)]
        subprocess.run(command, cwd=_ROOT, check=True)


def render(folder: Path, root: Path) -> None:
    logs = {part: Log(folder / f"{part}.jsonl") for part in PARTS}
    processors = {log.setting.processor for log in logs.values() if log.setting}
    if len(processors) != 1:
        raise SystemExit(f"bench: {folder} must hold results from one processor, not {processors}")
    (processor,) = processors
    ratios = {last.case: last.ratio for *_, last in tables.cases_of(logs["models"])}
    # A headline is against the fastest peer, even where the target names another.
    for *_, last in tables.cases_of(logs["operations"]):
        ratios[last.case] = min(last.peer_seconds.values()) / last.seconds
    groups = {
        heading: bars
        for heading, cases in _HEADLINES.items()
        if (bars := {label: ratios[case] for label, case in cases.items() if case in ratios})
    }
    _rewrite(root / "docs/speed.md", tables.blocks(logs, folder.name))
    subtitle = f"Above 1, samebits is faster. Two threads of {processor}."
    picture = chart.draw("Speed as a multiple of other libraries'", subtitle, groups)
    (root / "docs/images/speed.svg").write_text(picture)


def _rewrite(page: Path, blocks: Mapping[str, str]) -> None:
    text = page.read_text()
    for name, block in blocks.items():
        start, end = f"<!-- speed: {name} -->", "<!-- speed: end -->"
        old = re.search(f"{start}.*?{end}", text, re.DOTALL)
        if not old:
            raise SystemExit(f"bench: {page} lacks the marker {start}")
        text = text.replace(old[0], f"{start}\n\n{block}\n\n{end}")
    page.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.page", description=__doc__)
    parser.add_argument(
        "--parts",
        nargs="*",
        choices=PARTS,
        default=list(PARTS),
        help="those to time; name none only to rewrite",
    )
    parser.add_argument("--commit", default=last_commit(), help="rewrite from this one's results")
    options = parser.parse_args()
    if options.parts and options.commit != last_commit():
        parser.error("only the library as it is now can be timed; add --parts with no names")
    folder = _ROOT / "build/bench" / options.commit
    folder.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        measure(part, folder)
        render(folder, _ROOT)
    if not options.parts:
        render(folder, _ROOT)


if __name__ == "__main__":
    main()
