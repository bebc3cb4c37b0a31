# What the checks in this folder share. Each works in a temporary folder, outside the checkout.
# shellcheck shell=sh disable=SC2034
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
trap 'exit 130' HUP INT TERM
cd "$work"

step() {
    echo "$(basename "$0"): $*"
}

fail() {
    step "FAILED: $*" >&2
    exit 1
}

need() {
    for program; do
        command -v "$program" >/dev/null || fail "needs $program"
    done
}

# Copies the working tree, without its by-products, so that no build writes into the checkout.
copy_checkout() {
    mkdir -p "$1"
    tar -C "$root" -c --exclude=.git --exclude=.venv --exclude=__pycache__ --exclude='.*_cache' \
        --exclude='*.egg-info' --exclude=.hypothesis --exclude=./build --exclude=./dist . |
        tar -C "$1" -x
}
