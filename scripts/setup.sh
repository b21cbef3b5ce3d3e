#!/usr/bin/env bash
# Installs what Haliotis needs and this machine lacks, on Debian or Ubuntu: clang, lld and libclang
# from apt, and nvcc from NVIDIA's wheels into the cache folder. It adds the linters for --lint,
# the target of Rust guests for --rust, and any other argument as a package.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/haliotis
# The release that the tests run with, then the others that work, newest first.
releases=(19 22 21 20 18 17 16 15 14)
wheels=(nvidia-cuda-nvcc nvidia-cuda-crt nvidia-cuda-runtime nvidia-cuda-cccl nvidia-nvvm)
rust_target=wasm32-unknown-unknown

have() {
    command -v "$1" >/dev/null
}

apt_get() {
    if ! have apt-get; then
        echo "error: this is not Debian or Ubuntu; install clang, lld, libclang and g++ yourself" >&2
        exit 1
    fi
    local elevate=()
    ((EUID == 0)) || elevate=(sudo)
    "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

refreshed=false
refresh_lists() {
    $refreshed || apt_get update
    refreshed=true
}

install_packages() {
    echo "installing $*" >&2
    refresh_lists
    apt_get install -y --no-install-recommends "$@" >/dev/null
}

# Whether a clang has its linker and its library beside it.
is_complete() {
    have "$1" || return 1
    local prefix
    prefix=$(dirname "$(dirname "$(readlink -f "$(command -v "$1")")")")
    [[ -x $prefix/bin/wasm-ld ]] && compgen -G "$prefix/lib*/libclang[-.][0-9s]*" >/dev/null
}

install_clang() {
    local name release
    for name in "${HALIOTIS_CLANG:-clang}" "${releases[@]/#/clang-}"; do
        is_complete "$name" && return
    done
    refresh_lists
    for release in "${releases[@]}"; do
        if apt-cache show "clang-$release" 2>/dev/null | grep '^Package:' >/dev/null; then
            install_packages "clang-$release" "lld-$release" "libclang1-$release"
            return
        fi
    done
    echo "error: apt offers no clang 14 or later; add the packages of apt.llvm.org" >&2
    exit 1
}

install_nvcc() {
    local nvcc
    for nvcc in "${HALIOTIS_NVCC:-nvcc}" {"$cache/cuda/nvidia/cu13",/usr/local/cuda}/bin/nvcc; do
        have "$nvcc" && return
    done
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
    echo "installing nvcc into $cache/cuda" >&2
    # A download that breaks off must not pass for an installation.
    rm -rf "$cache/cuda.partial"
    python3 -m pip install --quiet --disable-pip-version-check --no-deps \
        --target "$cache/cuda.partial" "${wheels[@]/%/==13.0.*}"
    rm -rf "$cache/cuda"
    mv "$cache/cuda.partial" "$cache/cuda"
}

install_linters() {
    have shellcheck || install_packages shellcheck
    have clang-format-19 || install_packages clang-format-19
    cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
}

has_rust_target() {
    [[ -d $("$1" --print target-libdir --target "$rust_target" 2>/dev/null) ]]
}

# Where rustup cannot add the target, conda-forge has a whole toolchain with it.
install_rust_target() {
    if has_rust_target rustc || has_rust_target "$cache/rust/bin/rustc" || rustup target add "$rust_target"; then
        return
    fi
    if ! have micromamba; then
        echo "error: rustup cannot add $rust_target; mend that, or install micromamba" >&2
        exit 1
    fi
    echo "installing Rust from conda-forge into $cache/rust" >&2
    rm -rf "$cache/rust"
    micromamba create --quiet --yes --no-deps --prefix "$cache/rust" --channel conda-forge \
        {rust,rust-std-x86_64-unknown-linux-gnu,"rust-std-$rust_target"}=1.96.0
}

# nvcc preprocesses with g++, and the tests compare with gcc.
if ! have gcc || ! have g++; then
    install_packages gcc g++ libc6-dev
fi
install_clang
install_nvcc
for wanted in "$@"; do
    if [[ $wanted == --lint ]]; then
        install_linters
    elif [[ $wanted == --rust ]]; then
        install_rust_target
    elif ! dpkg-query -W -f '${Status}' "$wanted" 2>/dev/null | grep ' installed$' >/dev/null; then
        install_packages "$wanted"
    fi
done
