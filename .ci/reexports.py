"""Checks that the `symarc` crate still exports every name that the last release did.

cargo-semver-checks does not see what one crate re-exports from another.
Usage: reexports.py OLD_DOC_FOLDER NEW_DOC_FOLDER, each with rustdoc's JSON.
"""

import json
import sys
from pathlib import Path


def exported(folder: Path, crate: str, module: int | None = None) -> set[str]:
    """The public names in a module of a crate, which by default is its root."""
    description = json.loads((folder / f"{crate}.json").read_text())
    items = description["index"]
    module = description["root"] if module is None else module
    names = set()
    for member in items[str(module)]["inner"]["module"]["items"]:
        item = items[str(member)]
        if item["visibility"] != "public":
            continue
        use = item["inner"].get("use")
        if use is None:
            names.add(item["name"])
        elif not use["is_glob"]:
            names.add(use["name"])
        elif str(use["id"]) in items:
            names |= exported(folder, crate, use["id"])
        else:
            names |= exported(folder, use["source"])
    return names


old, new = (exported(Path(folder), "symarc") for folder in sys.argv[1:])
if old - new:
    sys.exit(f"symarc no longer exports {', '.join(sorted(old - new))}")
print(f"symarc still exports all {len(old)} released names")
