#!/usr/bin/env bash
# Checks the Python package, with tools that it installs into a virtual environment in the cache folder.
#
#     python.sh lint          ruff on all Python, and mypy on the package's source
#     python.sh test [TEXT]   builds the wheel, and runs the tests with TEXT in their names far from the checkout
#     python.sh bench         builds an optimised wheel, and runs bench/python
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
environment=${XDG_CACHE_HOME:-$HOME/.cache}/haliotis/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! cmp -s python/requirements-dev.txt "$environment/installed.txt"; then
    python3 -m ensurepip --version >/dev/null 2>&1 || scripts/setup.sh python3-venv
    echo "installing Python's tools into $environment" >&2
    python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check -r python/requirements-dev.txt
    cp python/requirements-dev.txt "$environment/installed.txt"
fi
export PATH=$environment/bin:$PATH

install_wheel() {
    maturin build --quiet --manifest-path python/Cargo.toml --profile "$1" --strip --out "$scratch"
    pip install --quiet --disable-pip-version-check --no-deps --target "$scratch/site" "$scratch"/*.whl
    export PYTHONPATH=$scratch/site
}

case ${1:-} in
lint)
    ruff format --check --no-cache --quiet --exclude '*.md'
    ruff check --no-cache --quiet
    cd python && mypy --cache-dir "$target/mypy"
    ;;
test)
    install_wheel dev
    [[ -x $target/debug/cargo-haliotis ]] || cargo build --locked -p cargo-haliotis
    cp -R python/{tests,pyproject.toml} "$scratch"
    cp -R examples/python "$scratch/examples"
    cd "$scratch"
    # pytest exits with 5 if TEXT selects no test.
    PATH=$target/debug:$PATH pytest --quiet -rs -p no:cacheprovider -k "${2:-}" tests || [[ $? == 5 && -n ${2:-} ]]
    ;;
bench)
    install_wheel release
    cd "$scratch"
    PATH=$target/release:$PATH python "$checkout/bench/python/generations.py" build .
    python "$checkout/bench/python/generations.py" measure .
    ;;
*)
    echo "usage: python.sh lint | test [TEXT] | bench" >&2
    exit 2
    ;;
esac
