"""Campaigns give one result, wherever they run and however often they are stopped."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

import numpy as np
import pytest

from limbsmith.generator.errors import InputError
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness import cluster
from limbsmith.verify.harness.workers import WorkersLost
from limbsmith.verify.lab import campaign
from limbsmith.verify.lab.campaign import open_campaign, seeded
from tests.support.libraries import ROOT


@dataclass(frozen=True)
class Draws:
    """Its result shows the order of its chunks."""

    seed: int = 0
    chunks: int = 12
    fails_at: int = -1
    dies_at: int = -1
    title = "draws"

    @property
    def identity(self):
        return self.seed

    def run(self, chunk):
        if chunk == self.fails_at:
            raise Fault("planted")
        if chunk == self.dies_at:
            os.kill(os.getpid(), 9)
        return {"draws": seeded(self.seed, chunk).integers(2**32, size=2)}

    def merge(self, earlier, later):
        return {"draws": np.concatenate([earlier["draws"], later["draws"]])}


def draws(job, folder=None, **options):
    with open_campaign(folder, **options) as opened:
        return opened.run(job)["draws"].tolist()


def test_cores_and_a_cluster_give_the_same_result():
    from distributed import LocalCluster  # slow to import, and the workers import this file

    expected = draws(Draws())
    assert len(set(expected)) == 24 and expected != draws(Draws(seed=1))
    assert draws(Draws(), jobs=2) == expected
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as local:
        assert draws(Draws(), scheduler=local.scheduler_address) == expected
        with pytest.raises(Fault, match="planted"):
            draws(Draws(fails_at=3), scheduler=local.scheduler_address)


KILLED = """
import os, pathlib, sys
from tests.verify.lab.test_campaign import Draws, open_campaign
def progress(title, done, chunks):
    if done == 5:
        os.kill(os.getpid(), 9)
with open_campaign(pathlib.Path(sys.argv[1]), jobs=2, progress=progress) as opened:
    opened.save_seconds = 0
    opened.run(Draws())
"""


def test_a_killed_campaign_resumes_and_leaves_no_worker(tmp_path):
    command = [sys.executable, "-c", KILLED, tmp_path]
    # The pipes close only when the workers have gone too.
    assert subprocess.run(command, cwd=ROOT, capture_output=True, timeout=300).returncode == -9
    seen = []
    resumed = draws(Draws(fails_at=4), tmp_path, progress=lambda _, done, __: seen.append(done))
    assert resumed == draws(Draws()) and seen == list(range(5, 13))


def test_a_checkpoint_serves_only_its_own_job_and_is_forgotten_alone(tmp_path):
    draws(Draws(), tmp_path)
    with open_campaign(tmp_path) as opened:
        assert opened.run(Draws(seed=1))["draws"].tolist() == draws(Draws(seed=1))
        assert len(list(tmp_path.iterdir())) == 2
        opened.forget()
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("damage", ["empty", "cut", "text", "later", "overrun"])
def test_a_bad_checkpoint_is_refused_and_kept(tmp_path, damage):
    draws(Draws(), tmp_path)
    [path] = tmp_path.iterdir()
    if damage == "later":
        np.savez(path, _version=2, _done=1)
    elif damage == "overrun":
        np.savez(path, _version=1, _done=13)
    else:
        path.write_bytes({"empty": b"", "cut": path.read_bytes()[:99], "text": b"notes"}[damage])
    with pytest.raises(InputError, match="damaged, or from a later version"):
        draws(Draws(), tmp_path)
    assert path.exists()


@pytest.mark.parametrize("address", ["", "nonsense://", "tcp://127.0.0.1", "127.0.0.1:port"])
def test_a_scheduler_needs_a_whole_address(address):
    with pytest.raises(InputError, match="takes an address"):
        draws(Draws(), scheduler=address)


@pytest.mark.parametrize("service", ["none", "silent", "web"])
def test_a_scheduler_that_does_not_answer_is_bad_input(monkeypatch, service):
    def answer():
        with ours.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            connection.recv(4096)

    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if service != "none":
            ours.listen()
        if service == "web":
            threading.Thread(target=answer, daemon=True).start()
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            draws(Draws(), scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def resumes(folder):
    """Whether the run goes on from a checkpoint, and ends as one that was never stopped."""
    seen = []
    resumed = draws(Draws(), folder, progress=lambda _, done, __: seen.append(done))
    return resumed == draws(Draws()) and seen[0] > 0


def test_a_killed_worker_leaves_a_message_and_a_checkpoint(tmp_path, capfd):
    with pytest.raises(WorkersLost, match=r"was killed(.|\n)*same command to resume"):
        draws(Draws(dies_at=7), tmp_path, jobs=2)
    assert resumes(tmp_path) and not capfd.readouterr().err


def test_ctrl_c_leaves_a_checkpoint(tmp_path):
    def interrupt(title, done, chunks):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        draws(Draws(), tmp_path, progress=interrupt)
    assert resumes(tmp_path)


def test_a_released_checkpoint_is_resumed(tmp_path, monkeypatch):
    """limbsmith 0.1.0 wrote it after five chunks of this job."""
    monkeypatch.setattr(campaign, "VERSION", "0.1.0")
    shutil.copytree(ROOT / "tests/released/checkpoint", tmp_path, dirs_exist_ok=True)
    assert resumes(tmp_path)


# Runs a Dask program on a machine that lacks limbsmith, or has another version of it.
DASK = """
import sys
from distributed.cli import dask_scheduler, dask_worker
program, has, *arguments = sys.argv[1:]
if has == "none":
    sys.modules.update(dict.fromkeys(["limbsmith", "tests"]))
if has == "other":
    from limbsmith import generator
    generator.VERSION = "9.9"
{"scheduler": dask_scheduler, "worker": dask_worker}[program].main(arguments)
"""


class Dask:
    """Real processes, all on the loopback interface. The scheduler lacks limbsmith."""

    def __init__(self, folder):
        from distributed import Client

        self.processes, file = [], folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "none", "--port=0", f"--scheduler-file={file}")
        self.client = Client(scheduler_file=str(file), timeout=120, set_as_default=False)
        self.address = self.client.scheduler.address

    def start(self, *arguments):
        command = [sys.executable, "-c", DASK, *arguments, "--host=127.0.0.1", "--no-dashboard"]
        command.append("--dashboard-address=127.0.0.1:0")
        paths = {"PYTHONPATH": os.pathsep.join([str(ROOT)])}
        started = subprocess.Popen(command, env=os.environ | paths, stderr=subprocess.DEVNULL)
        self.processes.append(started)
        return started

    def worker(self, has="ours"):
        count = len(self.client.nthreads())
        started = self.start("worker", has, self.address, "--no-nanny", "--nthreads=1")
        self.client.wait_for_workers(count + 1, timeout=120)
        return started

    def kill(self, worker):
        count = len(self.client.nthreads())
        worker.kill()
        while len(self.client.nthreads()) == count:
            time.sleep(0.05)


@pytest.fixture
def dask(tmp_path_factory):
    started = Dask(tmp_path_factory.mktemp("dask"))
    yield started
    started.client.close()
    for process in started.processes:
        process.kill()
        process.wait()


def after_three_chunks(action):
    return lambda title, done, chunks: done == 3 and action()


@pytest.mark.slow
def test_a_cluster_that_loses_its_workers_and_then_its_scheduler(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "RESTART_SECONDS", 1)
    with pytest.raises(InputError, match="has no workers"):
        draws(Draws(), scheduler=dask.address)
    first, _ = dask.worker(), dask.worker()
    one_lost = after_three_chunks(lambda: dask.kill(first))
    assert draws(Draws(), scheduler=dask.address, progress=one_lost) == draws(Draws())

    with pytest.raises(WorkersLost, match="no worker left"):
        draws(Draws(dies_at=7), tmp_path / "a", scheduler=dask.address)
    assert resumes(tmp_path / "a")

    dask.worker()
    dask.client.close()
    all_lost = after_three_chunks(dask.scheduler.kill)
    with pytest.raises(WorkersLost, match=r"scheduler at .* is lost"):
        draws(Draws(), tmp_path / "b", scheduler=dask.address, progress=all_lost)
    assert resumes(tmp_path / "b")


@pytest.mark.slow
@pytest.mark.parametrize("has", ["none", "other"])
def test_a_worker_without_this_limbsmith_is_refused_even_if_it_joins_late(dask, tmp_path, has):
    good = dask.worker()
    swap = after_three_chunks(lambda: (dask.worker(has), dask.kill(good)))
    with pytest.raises(WorkersLost, match="every worker needs limbsmith"):
        draws(Draws(), tmp_path, scheduler=dask.address, progress=swap)
    assert resumes(tmp_path)
    with pytest.raises(InputError, match=r"worker at tcp://127\.0\.0\.1.* needs limbsmith"):
        draws(Draws(), scheduler=dask.address)
