import random
import subprocess
import sys
from pathlib import Path

import pandas
import pyarrow.parquet
import pytest

import symarc
from recordings import BINARIES, ROOT, llvm_frames
from test_package import BLOCK

PARTITIONS = 8
NAMES = ["ledger-gcc-O2", "mesh-clang-O2", "mesh-gcc-O2", "libtally-gcc-O2.so", "plugin.so"]


def make_fleet():
    """A store of binaries, and samples of those, of one that it lacks, and of none."""
    samples = [(20 * "ab", 1), (None, 0)]
    for name in NAMES:
        build_id = symarc.open(BINARIES / name).binary.build_id
        file = Path(f"store/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
        file.parent.mkdir(parents=True, exist_ok=True)
        # Parquet takes only UTF-8, and one odd path must not fail the job.
        file.write_bytes((BINARIES / name).read_bytes().replace(b"ledger.c\0", b"l\xe9dger.c\0"))
        samples += [(build_id, offset) for offset in llvm_frames(name)]
    random.Random(1).shuffle(samples)
    frame = pandas.DataFrame(samples, columns=["build_id", "file_offset"]).reset_index(names="id")
    Path("samples").mkdir()
    # Small ones have few names, and so other types of codes in pandas, and the first has none.
    ends = [0, 0, 1, 10, *range(1000, 1000 * (PARTITIONS - 3), 1000), len(frame)]
    for number in range(PARTITIONS):
        frame[ends[number] : ends[number + 1]].to_parquet(f"samples/{number}.parquet", index=False)
    return frame


def test_the_manuals_recipe_survives_a_killed_worker():
    samples = make_fleet()
    blocks = BLOCK.findall((ROOT / "docs/python.md").read_text())
    (recipe,) = (code for _, code in blocks if "import dask" in code)
    Path("recipe.py").write_text(f"import pandas\n{recipe}")
    command = [sys.executable, Path(__file__).with_name("cluster.py"), "recipe.py"]
    # Dask waits for ever if its workers cannot take a task.
    subprocess.run(command, check=True, timeout=900)
    # The partition of the worker that died was done again.
    assert len(list(Path("calls").iterdir())) > PARTITIONS
    assert any(Path("cache").iterdir())

    with pytest.warns(symarc.SymarcWarning, match="no file has this build id"):
        alone = symarc.lookup_columns(
            samples["build_id"], samples["file_offset"], debug_dirs="store"
        )
    expected = pyarrow.table(alone).to_pydict()
    expected["id"] = expected.pop("position")
    assert {"unreadable", "no-module", None} <= set(expected["reason"])
    assert r"/project/l\xe9dger.c" in expected["file"]
    written = pyarrow.parquet.read_table("frames", columns=list(expected))
    assert written.sort_by([("id", "ascending"), ("depth", "ascending")]).to_pydict() == expected
    assert len(pandas.read_parquet("frames")) == len(expected["id"])
