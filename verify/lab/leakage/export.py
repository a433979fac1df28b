"""Writes the traces of one test for other tools. docs/leakage.md describes both formats."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from limbsmith.generator import VERSION
from ..core import Samples
from .recording import Recording
from .statistics import UNUSED

FORMAT_VERSION = 2
MAX_BYTES = 16 * 2**30
SIMULATED = (
    "These traces are simulated. They show what the instruction stream leaks under one model, and "
    "say nothing of glitches, coupling, the pipeline's hidden registers or any particular chip."
)


class Trace(NamedTuple):
    group: int
    key: bytes
    peer: bytes
    samples: Samples


def traces_of(recording: Recording, progress: Callable[[int, int], None]) -> Iterator[Trace]:
    """The very traces that the test's first set has."""
    for chunk in range(recording.chunks):
        progress(chunk, recording.chunks)
        for batch in recording.batches(chunk):
            used = batch.groups[batch.groups != UNUSED].tolist()
            yield from map(Trace, used, batch.secrets, batch.peers, batch.traces().T)


def _description(recording: Recording) -> str:
    device = recording.device
    facts = {
        "version": FORMAT_VERSION,
        "limbsmith": VERSION,
        "note": SIMULATED,
        "target": device.image.target.name,
        "function": device.function,
        "image_sha256": device.image.sha256,
        "compiler": device.image.compiler,
        "flags": device.image.flags,
        "off": device.off,
        "test": recording.test,
        "model": recording.model,
        "noise": recording.noise,
        "seed": device.seed,
        "first_instruction": recording.span.start,
        "call_instructions": len(device.path),
    }
    return json.dumps(facts)


def companion(path: Path) -> Path:
    return path.with_suffix(".inputs.npz")


def write_npy(path: Path, recording: Recording, traces: Iterable[Trace]) -> None:
    count, span = recording.traces, recording.span
    sizes = {"key": len(recording.device.secret), "peer": len(recording.device.peer)}
    inputs: dict[str, Any] = {name: np.empty((count, n), np.uint8) for name, n in sizes.items()}
    inputs["group"] = np.empty(count, np.uint8)
    with path.open("wb") as file:
        header = {"descr": "<i2", "fortran_order": False, "shape": (count, len(span))}
        np.lib.format.write_array_header_1_0(file, header)
        for index, trace in enumerate(traces):
            file.write(trace.samples.tobytes())
            inputs["group"][index] = trace.group
            inputs["key"][index], inputs["peer"][index] = list(trace.key), list(trace.peer)
    addresses = recording.device.path[span.start : span.stop]
    np.savez(companion(path), description=_description(recording), address=addresses, **inputs)


def write_trs(path: Path, recording: Recording, traces: Iterable[Trace]) -> None:
    import trsfile
    from trsfile.parametermap import TraceParameterMap
    from trsfile.traceparameter import ByteArrayParameter

    headers = {
        trsfile.Header.DESCRIPTION: _description(recording),
        trsfile.Header.LABEL_X: "instruction",
        trsfile.Header.LABEL_Y: recording.model.meaning,
    }
    with trsfile.open(str(path), "w", headers=headers) as file:
        for trace in traces:
            parameters = TraceParameterMap()
            given = {"GROUP": bytes([trace.group]), "KEY": trace.key, "PEER": trace.peer}
            for name, data in given.items():
                if data:  # some functions have no peer
                    parameters[name] = ByteArrayParameter(data)
            file.append(trsfile.Trace(trsfile.SampleCoding.SHORT, trace.samples, parameters))


WRITERS = {".npy": write_npy, ".trs": write_trs}
