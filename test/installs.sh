#!/usr/bin/env bash
# Installs from a wheel and from a git URL, each into a new venv outside the checkout, and runs the demo.
set -euo pipefail
python=$1
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH _ROS_WHEELS_BOOTSTRAP_COMPLETE
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
cd "$scratch"

# A repository of the files as they are now, committed or not.
git init --quiet --bare repository.git
git() { command git --git-dir "$scratch/repository.git" -C "$root" --work-tree . "$@"; }
git add --all
git -c user.name=test -c user.email=test@hardware-guard.invalid commit --quiet --message test
url="git+file://$scratch/repository.git"
command git clone --quiet repository.git source

"$python" -m venv builder
builder/bin/pip wheel --no-deps --wheel-dir wheels ./source "$url#subdirectory=runtime"

try() {
  "$python" -m venv "$1"
  "$1/bin/pip" install wheels/hardware_guard_runtime-*.whl "$2"
  "$1/bin/hardware-guard" demo --unattended >"$1.log" 2>&1 || { cat "$1.log"; exit 1; }
  echo "The demo passes when installed from $1."
}
try a-wheel wheels/hardware_guard_ros-*.whl
try a-git-url "$url"
