"""The libraries that `limbsmith leak` tests, and the export of their traces."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from generator.errors import InputError
from limbsmith.folder import require_writable, staging
from limbsmith.generating import Request
from verify.lab.experiments import Conditions, Laboratory, Row
from verify.lab.export import MAX_BYTES, WRITERS, companion, traces_of


def laboratories(
    request: Request, conditions: Conditions, rows: Sequence[Row]
) -> dict[str, Laboratory]:
    """By feature. Each library has just the one that its rows need, so that small chips hold it."""
    return {
        feature: Laboratory(request.with_settings(features=feature).library(), conditions)
        for feature in dict.fromkeys(row.subject.feature for row in rows)
    }


def export(
    path: Path,
    request: Request,
    conditions: Conditions,
    rows: Sequence[Row],
    progress: Callable[[str, int, int], None],
) -> list[Path]:
    if path.suffix not in WRITERS:
        raise InputError(f"--export takes a file whose name ends in {' or '.join(WRITERS)}")
    if len(rows) > 1 or len(rows[0].tests) > 1:
        raise InputError("--export writes one test of one row, such as: fourq-all --test point")
    files = [companion(path), path] if path.suffix == ".npy" else [path]
    for file in files:
        if os.path.lexists(file):
            raise InputError(f"{file} exists: move it away, or choose another name")
    require_writable(path)
    [row], [laboratory] = rows, laboratories(request, conditions, rows).values()
    recording = laboratory.recording(row, row.tests[0])
    if (size := 2 * recording.traces * len(recording.span)) > MAX_BYTES:
        raise InputError(f"that is {size / 2**30:,.1f} GiB, and the limit is {MAX_BYTES >> 30}")
    with staging(path) as folder:
        if size > shutil.disk_usage(folder).free:
            raise InputError(f"that is {size >> 20:,} MiB, and {path.parent} has less room")
        traces = traces_of(recording, partial(progress, row.name))
        WRITERS[path.suffix](folder / path.name, recording, traces)
        return [(folder / file.name).replace(file) for file in files]
