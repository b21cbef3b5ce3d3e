#!/usr/bin/env bash
# Installs what Haliotis needs and this machine lacks, on Debian or Ubuntu: clang, lld and libclang
# from apt, and an nvcc that suits the driver into the cache folder. It adds the linters for --lint,
# the target of Rust guests for --rust, and any other argument as a package.
#
#     NVCC_RELEASE  12 or 13: the release of nvcc [default: 12 beside a driver before 580, else 13]
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/haliotis
# The release that the tests run with, then the others that work, newest first.
releases=(19 22 21 20 18 17 16 15 14)
wheels=(nvidia-cuda-nvcc nvidia-nvvm)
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

# The newest major release of CUDA whose code the driver runs.
cuda_of_driver() {
    local driver
    driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null || true)
    if [[ $driver =~ ^([0-9]+)\. ]] && ((BASH_REMATCH[1] < 580)); then
        echo 12
    else
        echo 13
    fi
}

# Whether there is an nvcc of this major release or an earlier one. Those before 12.4 make slower code.
has_nvcc() {
    local nvcc
    for nvcc in "$cache"/{cuda/nvidia/cu13,cuda12}/bin/nvcc nvcc /usr/local/cuda*/bin/nvcc; do
        [[ $("$nvcc" --version 2>/dev/null) =~ release\ ([0-9]+)\.([0-9]+) ]] || continue
        ((BASH_REMATCH[1] <= $1 && 100 * BASH_REMATCH[1] + BASH_REMATCH[2] >= 1204)) && return
    done
    return 1
}

# NVIDIA's wheels of CUDA 12 lack nvcc, so it comes from conda-forge.
install_nvcc_12() {
    local conda
    for conda in micromamba mamba conda; do
        have "$conda" || continue
        echo "installing nvcc 12 into $cache/cuda12" >&2
        rm -rf "$cache/cuda12"
        "$conda" create --quiet --yes --prefix "$cache/cuda12" --channel conda-forge \
            {cuda-nvcc-tools,cuda-nvvm-impl}=12.9
        return
    done
    echo "warning: this driver needs nvcc 12; load a CUDA 12 toolkit, or install conda and run this again" >&2
}

install_nvcc_13() {
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
    echo "installing nvcc into $cache/cuda" >&2
    # A download that breaks off must not pass for an installation.
    rm -rf "$cache/cuda.partial"
    python3 -m pip install --quiet --disable-pip-version-check --no-deps \
        --target "$cache/cuda.partial" "${wheels[@]/%/==13.0.*}"
    rm -rf "$cache/cuda"
    mv "$cache/cuda.partial" "$cache/cuda"
}

install_nvcc() {
    local release=${NVCC_RELEASE:-$(cuda_of_driver)}
    if [[ $release != 1[23] ]]; then
        echo "error: NVCC_RELEASE is $release; set it to 12 or 13" >&2
        exit 1
    fi
    [[ -n ${HALIOTIS_NVCC:-} ]] || has_nvcc "$release" || "install_nvcc_$release"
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
        echo "error: rustup cannot add $rust_target; fix that, or install micromamba" >&2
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
