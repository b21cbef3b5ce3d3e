"""The process of one build. It loads only the native library, so that it starts at once."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path


def main(library: str, folder: str, function: str, setup: str, *arguments: str) -> None:
    loader = importlib.machinery.ExtensionFileLoader("_native", library)
    spec = importlib.machinery.ModuleSpec(loader.name, loader, origin=library)
    native = importlib.util.module_from_spec(spec)
    loader.exec_module(native)
    try:
        bundle, types = native.build(library, arguments, function or None, setup or None)
    except ValueError as error:
        sys.exit(str(error))
    Path(folder, "bundle").write_bytes(bundle)
    Path(folder, "types").write_text(types)


if __name__ == "__main__":
    main(*sys.argv[1:])
