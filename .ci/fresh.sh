# What .ci/oldest and .ci/newest share. They source it.
# The environment is made in the folder that VENV names and is kept there. Without VENV it is thrown away.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
venv=${VENV:-$scratch/venv}

# The versions of Python that the classifiers in pyproject.toml name, oldest first.
supported_pythons() {
    grep -oE 'Python :: 3\.[0-9]+' pyproject.toml | cut -d ' ' -f 3 | sort -V
}

# Makes the environment with this version of Python: the one that PYTHON names, or else the one on the PATH.
make_environment() {
    local version=$1 python found
    python=${PYTHON:-python$version}
    found=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null) || found=
    if [ "$found" != "$version" ]; then
        echo "These tests need Python $version, but '$python' ${found:+is Python }${found:-cannot be run}." >&2
        echo "Put python$version on the PATH, or set PYTHON to the path of that interpreter." >&2
        exit 2
    fi
    "$python" -m venv "$venv"
}

# The requirements of these extras, one a line. The name "project" stands for roughcut's own.
requirements() {
    "$venv/bin/python" - "$@" <<'PYTHON'
import pathlib, sys, tomllib
project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
lists = project["optional-dependencies"] | {"project": project["dependencies"]}
print(*(requirement for name in sys.argv[1:] for requirement in lists[name]), sep="\n")
PYTHON
}

# Installs the project and what its tests need. Arguments go to pip.
install_project() {
    # No test runs the checkers of the source, and they would rule out old libraries.
    requirements dev | grep -vE '^(import-linter|mypy|pandas-stubs|ruff)\b' >"$scratch/tests.txt"
    "$venv/bin/pip" install -q "$@" --requirement "$scratch/tests.txt" -e .
}

# Arguments go to pytest, so `-n 0` runs the tests in one process.
run_tests() {
    PATH="$venv/bin:$PATH" "$venv/bin/pytest" -q -n 2 "$@"
}
