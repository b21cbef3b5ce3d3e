#!/usr/bin/env bash
# Prints the folder of a Debian source package, as its authors released it and without Debian's
# patches. apt downloads it if need be, from this machine's mirror. It needs neither root nor
# deb-src lines.
#
#     debian-source.sh NAME UPSTREAM-VERSION
set -euo pipefail

sources=${XDG_CACHE_HOME:-$HOME/.cache}/haliotis/sources
folder=$sources/$1-$2

# apt-get with lists of its own, which leaves the system's as they are.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$sources/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$sources/apt/lists" -o Dir::Cache="$sources/apt" \
        -o APT::Sandbox::User="$(id -un)" "$@" >&2
}

# Prints a deb-src line for each part of the distribution that the system takes packages from.
source_lines() {
    local origin keys
    for origin in Debian Ubuntu; do
        keys=/usr/share/keyrings/${origin,}-archive-keyring.gpg
        apt-get indextargets --format "deb-src [signed-by=$keys] \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" \
            "Origin: $origin" 'Identifier: Packages'
    done | sort -u
}

if [[ ! -d $folder ]]; then
    mkdir -p "$sources/apt/lists/partial"
    if ! source_lines | grep . >"$sources/apt/sources.list"; then
        echo "error: apt knows no mirror of Debian or Ubuntu to fetch $1 from; run \`apt-get update\`" >&2
        exit 1
    fi
    private_apt update
    # A download that breaks off must not pass for the sources.
    scratch=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    private_apt source --download-only --only-source "$1"
    if ! archive=$(compgen -G "$1_$2.orig.tar.*z*" | grep -v '\.asc$'); then
        echo "error: this distribution's $1 is not version $2; unpack that version into $folder" >&2
        exit 1
    fi
    mkdir unpacked
    tar -xf "$archive" -C unpacked --strip-components 1 --no-same-owner
    mv -T unpacked "$folder"
fi
echo "$folder"
