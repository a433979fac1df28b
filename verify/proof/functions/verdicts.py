"""Gives each public function of an image its verdict, from a run for each way of calling it."""

from collections.abc import Mapping
from dataclasses import replace

from ..execution.budget import Exhausted
from ..execution.image import LinkedCode
from ..execution.values import Inconclusive, Unproved
from ..execution.verdicts import Premised, Verdict, failure_verdict
from .placing import room_for_buffers
from .scripts import Script
from .taint import TaintRun
from .ways import Ways, describe

_LOCAL = "link-time optimisation has made it local, and may have changed how it is called"


def function_verdict(code: LinkedCode, name: str, symbols: Mapping[str, str]) -> Premised:
    """The verdict on the premise that the kernels keep their contracts, and what was called."""
    try:
        return _run_every_way(code, name, Script(code, name, symbols))
    except (Inconclusive, Exhausted) as limit:
        return Verdict(name, "unproved", str(limit), inconclusive=True), []


def _run_every_way(code: LinkedCode, name: str, script: Script) -> Premised:
    symbol = script.calls[-1].symbol
    caveat = f"{_LOCAL}: link with -Wl,-u,{symbol}" if symbol in code.image.local else ""
    ways = Ways(script, room_for_buffers(code.image), code.cpu({}).space.bit_length() - 1)
    callees, results, written, succeeds = set[str](), set[str](), set[str](), False
    for way in ways:
        try:
            (run := TaintRun(code, script, way, ways)).explore()
        except Unproved as failure:
            verdict = failure_verdict(code, name, failure)
            lines = verdict.detail, f"with {describe(script, way)}", caveat
            return replace(verdict, detail="\n".join(lines).rstrip()), []
        callees |= run.callees
        results |= run.results
        if len(ways.done) == 1:
            written, succeeds = run.sharing.written, run.succeeds
    # An output that was never written shows that the compiler has moved the arguments.
    if caveat and any(x.written and x.name not in written for x in script.buffers):
        raise Inconclusive(caveat)
    if script.success is not None and not succeeds:
        raise Inconclusive("no path that was followed ends in success, so its work was not run")
    if not script.has_secrets:
        detail = "it has no secret; the bounds fit along a sample path"
        return Verdict(name, "tested", detail), sorted(callees)
    words = [f"in {len(ways.done)} ways of calling"] if len(ways.done) > 1 else []
    if results:
        words.append(f"it is told the result of {', '.join(sorted(results))}")
    return Verdict(name, "proved", "; ".join(words)), sorted(callees)
