"""Long work lets other threads run, and answers Ctrl-C. Each job here would never end."""

import itertools
import os
import signal
import threading

import numpy as np
import pytest

import polyak
from support import simulate


def silent_pipe(tmp_path, work):
    os.mkfifo(path := tmp_path / "pipe")
    pipe = os.open(path, os.O_RDWR)
    try:
        work(path)
    finally:
        os.close(pipe)


JOBS = {
    "fit": lambda folder: silent_pipe(folder, lambda path: polyak.fit("y ~ x", path)),
    "update": lambda folder: silent_pipe(folder, polyak.Stream("y ~ x").update),
    "predict": lambda folder: silent_pipe(folder, polyak.fit("y ~ x", simulate()).predict),
    "frames": lambda _: polyak.Stream("y ~ x").update(itertools.repeat(simulate())),
    "sigma_n": lambda _: polyak.sigma_n(1, 1, 10**18, schedule=(1, 1, 0.7)),
    "sgd": lambda _: polyak.bootstrap(np.subtract, itertools.repeat(1), 0, schedule=(1, 1, 0.7)),
}


@pytest.mark.parametrize("job", JOBS)
def test_ctrl_c_from_another_thread_stops_the_work(job, tmp_path):
    # A shell starts background jobs with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            JOBS[job](tmp_path)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
