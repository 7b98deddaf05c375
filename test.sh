#!/usr/bin/env bash
# Installs what is missing into .venv, then runs the tests. Takes pytest's arguments.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
scripts/venv.sh requirements.txt requirements-dev.txt
TIEOUT_AUTO_BUILD=1 .venv/bin/python -c 'from model_router.local import ensure_engine; ensure_engine()'
exec .venv/bin/python -m pytest "$@"
