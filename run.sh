#!/usr/bin/env bash
# Installs what is missing into .venv, then runs an assessment. Takes the flags of `tieout run`.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
"$root/scripts/venv.sh" requirements.txt
export TIEOUT_AUTO_BUILD=1
exec "$root/.venv/bin/tieout" run "$@"
