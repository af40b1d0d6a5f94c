"""The work in these tests never ends by itself, so no outcome depends on how fast it goes."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import symarc
from recordings import LEDGER, MESH

PIPE = "pipe.json"


@pytest.fixture(autouse=True)
def pipe_and_handler():
    os.mkfifo(PIPE)
    # Python installs no handler if the tests are started in the background.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@contextlib.contextmanager
def interrupted_on_the_pipe():
    """Expects a call that Ctrl-C ends once it has opened the pipe. Gives a list with our end."""
    ends = []

    def interrupt():
        ends.append(open(PIPE, "wb", buffering=0))  # noqa: SIM115 - it must stay open
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        yield ends


def join_the_worker():
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            while (task / "comm").read_text() == "symarc\n":
                os.sched_yield()


@pytest.mark.parametrize(
    "call",
    [
        lambda: symarc.open(PIPE),
        lambda: symarc.load(PIPE),
        lambda: symarc.merge([MESH, PIPE], on_error=pytest.fail),
        lambda: symarc.columns(PIPE, "rows"),
        lambda: symarc.diff(MESH, PIPE),
        lambda: symarc.check(PIPE, LEDGER),
        lambda: symarc.report(PIPE),
        lambda: symarc.symbolize(PIPE),
        lambda: symarc.symbolize_log(PIPE),
        lambda: symarc.Process(maps=PIPE),
        lambda: symarc.Agent().provide("app", PIPE),
    ],
)
def test_a_call_ends_in_the_midst_of_an_input(call):
    with interrupted_on_the_pipe() as ends:
        call()
    ends[0].close()
    join_the_worker()


def test_the_work_itself_stops_reading():
    with interrupted_on_the_pipe() as ends:
        symarc.load(PIPE)
    with ends[0] as pipe, pytest.raises(BrokenPipeError):
        pipe.write(b'{"symbols": [')
        for _ in range(1024):
            pipe.write(b" " * 65536)


@pytest.mark.parametrize(
    "call",
    [
        lambda: symarc.convert(PIPE, "out/pipe.xml"),
        lambda: symarc.convert_all([PIPE, MESH], "out", format="xml", on_error=pytest.fail),
    ],
)
def test_no_file_is_written_afterwards(call):
    os.mkdir("out")
    with interrupted_on_the_pipe() as ends:
        call()
    with ends[0] as pipe, contextlib.suppress(BrokenPipeError):
        pipe.write(LEDGER.read_bytes())
    join_the_worker()
    assert os.listdir("out") == []


def test_work_that_is_left_waiting_does_not_hold_up_the_exit():
    script = (
        "import signal, symarc; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"symarc.load({PIPE!r})"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as child, open(PIPE, "wb"):
        child.send_signal(signal.SIGINT)
        assert child.communicate()[1].endswith(b"KeyboardInterrupt\n")
