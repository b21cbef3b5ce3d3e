#!/usr/bin/env bash
# Prints the folder of a Python package's source archive, which pip downloads if need be.
#
#     pypi-source.sh NAME VERSION
set -euo pipefail

folder=${XDG_CACHE_HOME:-$HOME/.cache}/haliotis/sources/$1-$2
if [[ ! -d $folder ]]; then
    mkdir -p "${folder%/*}"
    # A download that breaks off must not pass for the sources.
    scratch=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    python3 -m pip download --quiet --disable-pip-version-check --no-deps --no-binary "$1" \
        --dest "$scratch" "$1==$2" >&2
    mkdir "$scratch/unpacked"
    tar -xf "$scratch"/*.tar.gz -C "$scratch/unpacked" --strip-components 1 --no-same-owner
    mv -T "$scratch/unpacked" "$folder"
fi
echo "$folder"
