#!/usr/bin/env bash
# clang-tidy on every C++ source, as the dev build compiles them: mostly a folder at a time.
set -euo pipefail
cd "$(dirname "$0")/.."

tidy=$(PATH=.env-tidy/bin:$PATH command -v clang-tidy)
mkdir -p build/tidy
.env/bin/python - <<'PYTHON' |
import json
from pathlib import Path

commands = json.loads(Path("build/dev/compile_commands.json").read_text())
# A vector kernel is built once for each instruction set; reading one of the builds is enough.
one_each = {command["file"]: command for command in commands}
Path("build/tidy/compile_commands.json").write_text(json.dumps(list(one_each.values())))
ours = [file for file in one_each if "/nanobind/" not in file and "embedded_files" not in file]
print(*ours, Path("examples/cpp/main.cpp").resolve(), sep="\0", end="")
PYTHON
  xargs -0 -n 1 -P "$(nproc)" "$tidy" -p build/tidy --quiet \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-deprecated-declarations \
    --extra-arg=-Wno-ignored-optimization-argument --extra-arg=-fno-caret-diagnostics
