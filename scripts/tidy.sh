#!/usr/bin/env bash
# clang-tidy on every C++ source, or on those named, as the dev build compiles them.
set -euo pipefail
cd "$(dirname "$0")/.."

# A vector kernel is built once for each instruction set; reading one of the builds is enough.
mkdir -p build/tidy
.env/bin/python - <<'PYTHON'
import json
from pathlib import Path

commands = json.loads(Path("build/dev/compile_commands.json").read_text())
one_each = {command["file"]: command for command in commands}
Path("build/tidy/compile_commands.json").write_text(json.dumps(list(one_each.values())))
PYTHON

if (($#)); then printf '%s\0' "$@"; else git ls-files -z '*.cpp'; fi |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build/tidy --quiet \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
