import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import symarc
from recordings import LEDGER, MESH, as_llvm, llvm_frames

# The call cannot end until another thread has run. If it kept the GIL, the two would wait for ever.
THROUGH_A_PIPE = """
import pathlib, sys, threading, symarc
mesh, pipe = pathlib.Path(sys.argv[1]), pathlib.Path("pipe.json")
threading.Thread(target=lambda: {other_end}).start()
{call}
"""
FEED = "pipe.write_bytes(mesh.read_bytes())"


@pytest.mark.parametrize(
    ("call", "other_end"),
    [
        ("symarc.open(pipe)", FEED),
        ("symarc.load(pipe)", FEED),
        ("symarc.columns(pipe, 'rows')", FEED),
        ("symarc.load(mesh).save(pipe)", "pipe.read_bytes()"),
    ],
)
def test_files_are_read_and_written_without_the_gil(call, other_end):
    os.mkfifo("pipe.json")
    script = THROUGH_A_PIPE.format(call=call, other_end=other_end)
    subprocess.run([sys.executable, "-c", script, MESH], check=True, timeout=60)


def test_a_batch_lets_other_threads_run():
    index, has_ended = symarc.open(LEDGER), False
    addresses = [0x21F0] * 300_000

    def look_up():
        nonlocal has_ended
        index.lookup_all(addresses)
        has_ended = True

    # No thread is then made to give up the GIL, so this one runs again only if the batch does so.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with ThreadPoolExecutor(1) as pool:
            index.lookup(0x21F0)
            future = pool.submit(look_up)
            assert not has_ended
            future.result()
    finally:
        sys.setswitchinterval(interval)


def test_threads_share_an_index_and_a_document():
    index, table, expected = symarc.open(LEDGER), symarc.load(MESH), llvm_frames(LEDGER.name)

    def work(_):
        return [as_llvm(frames) for frames in index.lookup_all(expected)], table.to_bytes("json")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == 8 * [(list(expected.values()), MESH.read_bytes())]
