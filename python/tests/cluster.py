"""Runs a script on a local Dask cluster, one of whose workers dies in the midst of a partition.

Usage: cluster.py SCRIPT

Each worker's call of `symarc.lookup_columns` leaves a numbered file in the folder `calls`.
"""

import itertools
import os
import signal
import sys
from pathlib import Path

import dask
import distributed

import symarc

WORKERS = 3
FATAL_CALL = 3
LOOPBACK = "127.0.0.1"


def keep_to_loopback(event, arguments):
    is_of_address = event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple)
    if is_of_address and arguments[1][0] != LOOPBACK:
        raise RuntimeError(f"{event} to {arguments[1]}")


# Each worker imports this file too.
sys.addaudithook(keep_to_loopback)


def number_this_call():
    """The next number among all the workers."""
    for number in itertools.count(1):
        try:
            with open(f"calls/{number}", "x") as file:
                file.write(str(os.getpid()))
            return number
        except FileExistsError:
            pass


class DieOnce(distributed.WorkerPlugin):
    def setup(self, worker):
        lookup_columns = symarc.lookup_columns

        def look_up_and_perhaps_die(*arguments, **options):
            columns = lookup_columns(*arguments, **options)
            if number_this_call() == FATAL_CALL:
                os.kill(os.getpid(), signal.SIGKILL)
            return columns

        symarc.lookup_columns = look_up_and_perhaps_die


def main(script):
    os.mkdir("calls")
    # On a busy machine, a worker that is slow must not pass for a second one that has died.
    patient = {
        "distributed.comm.timeouts.connect": "10 minutes",
        "distributed.comm.timeouts.tcp": "10 minutes",
        "distributed.deploy.lost-worker-timeout": "10 minutes",
        "distributed.scheduler.worker-ttl": None,
    }
    dask.config.set(patient)
    cluster = distributed.LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=0,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        local_directory="dask",
    )
    with cluster, distributed.Client(cluster) as client:
        client.register_plugin(DieOnce())
        # runpy would make the script the main module, which a worker that starts later then runs.
        exec(Path(script).read_text(), {"__name__": "__main__", "symarc": symarc})  # noqa: S102
        # Closing would otherwise race with the start of the dead worker's successor.
        client.wait_for_workers(WORKERS)


if __name__ == "__main__":
    main(*sys.argv[1:])
