"""Builds generated libraries, and has emulated chips agree on keys with one another.

python examples/exchange.py FOLDER    where FOLDER/TARGET was written by `limbsmith generate`
"""

import secrets
import sys
from argparse import ArgumentParser
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from limbsmith.generator.targets import MAIN_TARGETS, TARGETS
from limbsmith.verify.errors import ToolError
from limbsmith.verify.harness.machine import Buffer, Machine, boot
from limbsmith.verify.harness.toolchain import Objects


@dataclass
class Device:
    name: str
    machine: Machine
    secret: bytes

    def call(self, function: str, *peer: bytes) -> tuple[bytes, int]:
        out = Buffer.output(32)
        run = self.machine.call(function, out, *map(Buffer, (self.secret, *peer)))
        if run.value:
            sys.exit(f"{function} failed on {self.name}, with status {run.value}")
        return out.data, run.cycles


def build(folder: Path, name: str) -> Machine:
    sources = {path.name: path.read_text("utf-8") for path in (folder / name / "src").iterdir()}
    return boot(Objects(TARGETS[name], sources).link(["ls_fourq_public_key", "ls_fourq_ecdh"]))


def main(folder: Path) -> None:
    devices = []
    for name in (MAIN_TARGETS[0], *MAIN_TARGETS):
        try:
            devices.append(Device(name, build(folder, name), secrets.token_bytes(32)))
        except ToolError as error:
            print(f"{name} is left out: {error}")
    for alice, bob in [devices[:2], *combinations(devices[1:], 2)]:
        public_a, public_b = (device.call("ls_fourq_public_key")[0] for device in (alice, bob))
        shared_a, cycles_a = alice.call("ls_fourq_ecdh", public_b)
        shared_b, cycles_b = bob.call("ls_fourq_ecdh", public_a)
        print(f"{alice.name:<13} {shared_a.hex()} {cycles_a:>9,} cycles")
        print(f"{bob.name:<13} {shared_b.hex()} {cycles_b:>9,} cycles")
        if shared_a != shared_b:
            sys.exit("They disagree.")
        print("They agree.\n")


if __name__ == "__main__":
    parser = ArgumentParser(description="Has emulated chips agree on keys with one another.")
    parser.add_argument("folder", type=Path, help="where `limbsmith generate` wrote FOLDER/TARGET")
    try:
        main(parser.parse_args().folder)
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
