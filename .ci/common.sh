# shellcheck shell=bash
# Sourced by each script: enters the checkout, and makes a scratch folder that goes when the script ends.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset TABRL_BACKEND PYTHONPATH
export TABRL_REQUIRE_CPP=1 PIP_DISABLE_PIP_VERSION_CHECK=1

step() { printf '\n== %s (%s, at %d s)\n' "$1" "$(basename "$0")" "$SECONDS"; }

# environment NAME REQUIREMENT...: installs into a new, empty environment at $scratch/NAME.
environment() {
  python3 -m venv "$scratch/$1"
  "$scratch/$1/bin/pip" install --quiet "${@:2}"
}
