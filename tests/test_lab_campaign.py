"""Campaigns give one result, wherever they run and however often they are stopped."""

import socket
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from support import ROOT

from generator.errors import InputError
from verify.errors import Fault
from verify.lab import campaign
from verify.lab.campaign import open_campaign, seeded


@dataclass(frozen=True)
class Draws:
    """Its result shows the order of its chunks."""

    seed: int = 0
    chunks: int = 12
    fails_at: int = -1
    title = "draws"

    @property
    def identity(self):
        return self.seed

    def run(self, chunk):
        if chunk == self.fails_at:
            raise Fault("planted")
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
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as cluster:
        assert draws(Draws(), scheduler=cluster.scheduler_address) == expected
        with pytest.raises(Fault, match="planted"):
            draws(Draws(fails_at=3), scheduler=cluster.scheduler_address)


KILLED = """
import os, pathlib, sys
sys.path.append("tests")
from test_lab_campaign import Draws, open_campaign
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


@pytest.mark.parametrize("damage", ["empty", "cut", "text", "later"])
def test_a_bad_checkpoint_is_refused_and_kept(tmp_path, damage):
    draws(Draws(), tmp_path)
    [path] = tmp_path.iterdir()
    if damage == "later":
        np.savez(path, _version=2, _done=1)
    else:
        path.write_bytes({"empty": b"", "cut": path.read_bytes()[:99], "text": b"notes"}[damage])
    with pytest.raises(InputError, match="damaged, or from a later version"):
        draws(Draws(), tmp_path)
    assert path.exists()


@pytest.mark.parametrize("address", ["", "nonsense://", "tcp://127.0.0.1", "127.0.0.1:port"])
def test_a_scheduler_needs_a_whole_address(address):
    with pytest.raises(InputError, match="takes an address"):
        draws(Draws(), scheduler=address)


def test_a_scheduler_that_does_not_answer_is_bad_input(monkeypatch):
    monkeypatch.setattr(campaign, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours, pytest.raises(InputError, match="no Dask scheduler answers"):
        ours.bind(("127.0.0.1", 0))
        draws(Draws(), scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
