#!/usr/bin/env bash
# Regenerates the lock files from pyproject.toml. Needs uv; pass --upgrade to move to newer versions.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
compile() { uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command scripts/lock.sh "$@"; }
compile pyproject.toml --extra local -o requirements.txt "$@"
compile --group dev -c requirements.txt -o requirements-dev.txt "$@"
compile tests/legacy/requirements.in -o tests/legacy/requirements.txt "$@"
