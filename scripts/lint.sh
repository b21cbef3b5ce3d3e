#!/usr/bin/env bash
# Checks the formatting of Rust, C and Python, and runs their linters and shellcheck.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

cargo fmt --all --check
rustfmt --edition 2024 --check examples/from-rust/{build,src/main}.rs guest/src/job/mod.rs \
    {templates/new-rust,tests/batches/rust}/src/main.rs tests/fuzz/targets/*.rs
# The legacy cases are written as old programs were, on purpose.
files '*.c' '*.h' '*.cu' '*.cuh' '*.cl' ':!tests/cases' | xargs -0 clang-format-19 --dry-run --Werror
git grep -z -l --untracked -E '^#!/(usr/bin/env |bin/)(ba)?sh' -- ':!*.md' ':!*.rs' |
    xargs -0 shellcheck --external-sources
scripts/python.sh lint
cargo clippy --locked --workspace --all-targets -- -D warnings

# The guest crate's own target may be in the toolchain that scripts/setup.sh has installed.
spare=${XDG_CACHE_HOME:-$HOME/.cache}/haliotis/rust/bin
[[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]] || PATH=$spare:$PATH
cargo clippy --locked -p haliotis-guest --target wasm32-unknown-unknown -- -D warnings
