"""scripts/setup.sh, in a scratch project whose PATH holds stand-ins that only log."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "scripts/setup.sh"
REAL_TOOLS = ["bash", "cp", "dirname", "env", "find", "grep", "mkdir", "sha256sum", "sort"]

LOG = 'echo "${0##*/} $*" >> log\n'
MAKE_ENVIRONMENT = 'mkdir -p "$folder/bin" && cp path/environment/* "$folder/bin"\n'
STAND_INS = {
    "id": 'echo "$USER_ID"',
    "dpkg-query": '[[ " $ABSENT " != *" $4 "* ]] && echo installed',
    "apt-get": LOG,
    "sudo": f'[[ $SUDO_ALLOWED ]] || exit 1\n[[ $1 == -n ]] && exit\n{LOG}"$@"',
    "python3": f"{LOG}folder=$3\n{MAKE_ENVIRONMENT}",
    "environment/pip": f"{LOG}[[ ! $BUILD_FAILS ]]",
    "environment/python": f"if [[ $* == *--no-index* ]]; then [[ -f ok ]]; else\n{LOG}: >ok; fi",
}
MICROMAMBA = (
    f"{LOG}folder=$4\n{MAKE_ENVIRONMENT}"
    'mkdir -p "$folder/include/hwy" && : > "$folder/include/hwy/highway.h"\n'
    'cp path/environment/pip "$folder/bin/clang-tidy"'
)


def add_tool(project, name, body):
    tool = project / "path" / name
    tool.write_text(f"#!/usr/bin/env bash\n{body}\n")
    tool.chmod(0o755)


@pytest.fixture
def project(tmp_path):
    for folder in ("scripts", "cmake", "include", "python", "src", "path/environment"):
        (tmp_path / folder).mkdir(parents=True)
    for file in ("CMakeLists.txt", "pyproject.toml", "src/a.cpp"):
        (tmp_path / file).touch()
    shutil.copy(SCRIPT, tmp_path / "scripts")
    for name in REAL_TOOLS:
        (tmp_path / "path" / name).symlink_to(shutil.which(name))
    for name, body in STAND_INS.items():
        add_tool(tmp_path, name, body)
    return tmp_path


def set_up(project, goal, **variables):
    """The exit status, what the script said, and the installing commands that it ran."""
    (project / "log").write_text("")
    ended = subprocess.run(
        [project / "scripts/setup.sh", goal],
        env={"PATH": project / "path", "USER_ID": "0", "CUDA_HOME": project, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return ended.returncode, ended.stderr, (project / "log").read_text().splitlines()


def test_root_installs_what_the_goal_lacks_and_says_so(project):
    status, said, ran = set_up(project, "demo", ABSENT="cmake libhwy-dev oclgrind")
    assert status == 0
    assert "to install: cmake libhwy-dev\n" in said
    assert ran[:2] == [
        "apt-get update",
        "apt-get install -y --no-install-recommends cmake libhwy-dev",
    ]


def test_a_user_installs_through_sudo(project):
    status, _, ran = set_up(project, "test", ABSENT="oclgrind", USER_ID="1000", SUDO_ALLOWED="yes")
    assert status == 0
    assert ran[0] == "sudo apt-get update"
    assert ran[2].startswith("sudo ")
    assert ran[3] == "apt-get install -y --no-install-recommends oclgrind"


@pytest.mark.parametrize("has_sudo", [True, False])
def test_without_the_right_it_prints_the_line_to_run(project, has_sudo):
    if not has_sudo:
        (project / "path/sudo").unlink()
    status, said, ran = set_up(project, "test", ABSENT="g++ ccache", USER_ID="1000")
    assert (status, ran) == (1, [])
    assert said.splitlines()[-1] == (
        "sudo apt-get update && sudo apt-get install -y --no-install-recommends g++ ccache"
    )


@pytest.mark.parametrize("goal", ["demo", "test"])
def test_nothing_happens_when_all_is_there(project, goal):
    add_tool(project, "micromamba", MICROMAMBA)
    assert set_up(project, goal)[2] != []
    assert set_up(project, goal, USER_ID="1000") == (0, "", [])


def test_the_demo_is_rebuilt_after_a_change_a_removal_or_a_failure(project):
    rebuild = ["pip install --disable-pip-version-check ."]
    assert set_up(project, "demo")[2] == ["python3 -m venv .env-demo", *rebuild]
    (project / "src/a.cpp").write_text("changed")
    assert set_up(project, "demo", BUILD_FAILS="yes")[0] == 1
    assert set_up(project, "demo")[2] == rebuild
    (project / "src/a.cpp").unlink()
    assert set_up(project, "demo")[2] == rebuild


def test_without_micromamba_or_a_toolkit_all_comes_from_pip(project):
    venv, install = set_up(project, "test")[2]
    assert venv == "python3 -m venv .env"
    assert install.endswith("-r scripts/requirements.txt -r scripts/requirements-cuda.txt")


def test_with_micromamba_and_a_toolkit(project):
    add_tool(project, "micromamba", MICROMAMBA)
    add_tool(project, "nvcc", "")
    environment, install, highway, tidy = set_up(project, "test")[2]
    assert "pytorch-cpu" in environment
    assert install.endswith("-r scripts/requirements.txt")
    assert highway.endswith(".env-highway -c conda-forge --no-deps libhwy=1.4")
    assert tidy.endswith(".env-tidy -c conda-forge clang-tools=22 clang-22")
