"""`limbsmith leak`: planted leaks on each ISA, protected FourQ, the report and the exports."""

import csv
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import trsfile
from in_process import limbsmith
from scipy import stats
from support import ISAS, M4, MEGA, ROOT, library

from generator.errors import InputError
from generator.targets import TARGETS
from limbsmith import leakage, leakage_report
from limbsmith.folder import write_folder
from verify.errors import Fault
from verify.lab import terms
from verify.lab.campaign import Campaign, open_campaign
from verify.lab.cores import Model
from verify.lab.cpa import run_cpa
from verify.lab.experiments import ROWS, Conditions, Finding, Laboratory, choose_rows
from verify.lab.recording import Device, Recording
from verify.lab.source import DEBUG_FLAG, GAP, Sources
from verify.lab.subjects import Subject, random_strings
from verify.lab.tvla import TvlaJob, run_tvla
from verify.toolchain import Objects

POINT, KEY, CPA = terms.Test
# It masks the key's first byte, which is in the open only in the input region. PLANT adds a line.
TOY = """#include <stddef.h>
#include <stdint.h>
#define MARKER(name) __attribute__((noinline)) void ls_mark_##name(void) \\
    { __asm__ volatile("/*" #name "*/"); }
MARKER(input_begin) MARKER(input_end)
void ls_peek(const uint8_t *byte);
int ls_toy(volatile uint8_t *out, const uint8_t *key, const uint8_t *peer,
           int (*rng)(void *, volatile uint8_t *, size_t), void *context)
{
    ls_mark_input_begin();
    ls_peek(peer);
    ls_mark_input_end();
    rng(context, out, 1);
    ls_peek((const uint8_t *)out);
    PLANT
    *out = 0;
    return (void)key, 0;
}
"""
PEEK = {
    "armv7em": ("ldrb r0, [r0]", "movs r0, #0", "bx lr"),
    "avr": ("movw r30, r24", "ld r24, Z", "clr r24", "ret"),
    "msp430": ("mov.b @r12, r12", "clr r12", "ret"),
}


def zeros(secret, peer):
    return bytes(32)


@cache
def toy(target, plant="", compiler="clang", gap=GAP):
    chip = TARGETS[target]
    lines = [".syntax unified", ".thumb"] * (target == M4) + [".global ls_peek"]
    lines += [".type ls_peek, %function", "ls_peek:", "    /* x = byte.load() */", *PEEK[chip.isa]]
    files = {"toy.c": TOY.replace("PLANT", plant), "peek.S": "\n".join(lines) + "\n"}
    image = Objects(chip, files, compiler, [DEBUG_FLAG]).link(["ls_toy"], gap)
    device = Device(
        Subject("toy", "toy", random_strings, zeros, protected=True), image, "ls", seed=2
    )
    return device, Sources(image, files), lines


def whole(device, test, traces=600, **more):
    return Recording(device, range(len(device.path)), test, traces, **more)


@pytest.mark.parametrize(
    "build",
    [*((x,) for x in ISAS), (M4, "gcc"), (MEGA, "gcc"), (MEGA, "clang", 70_000)],
    ids=str,
)
def test_a_planted_leak_is_named_by_function_instruction_and_line(build):
    target, *how = build
    device, sources, lines = toy(target, "ls_peek(key); *out = key[0];", *how)
    result = run_tvla(Campaign(), "", whole(device, KEY))
    in_kernel, *in_c = result.name_leaks(sources)
    load = next(x for x in lines if x.startswith(("ld", "mov.b")))
    assert result.leaks and in_kernel.site.function == "ls_peek"
    assert (in_kernel.site.instruction, in_kernel.site.statement) == (load, "x = byte.load()")
    assert in_kernel.site.line == f"peek.S:{lines.index(load) + 1}"
    assert [(x.function, x.line) for x in in_kernel.callers] == [("ls_toy", "toy.c:15")]
    assert {(x.site.function, x.site.line, x.site.statement) for x in in_c} == {
        ("ls_toy", "toy.c:15", "ls_peek(key); *out = key[0];")
    }


@pytest.mark.parametrize("model", Model)
@pytest.mark.parametrize("target", ISAS)
def test_the_input_region_is_left_out_and_nothing_else(target, model):
    device, sources, _ = toy(target)
    assert not run_tvla(Campaign(), "", whole(device, KEY, model=model)).confirmed.any()
    result = run_tvla(Campaign(), "", whole(device, POINT, model=model))
    assert not result.leaks and {x.region for x in result.name_leaks(sources)} == {"input"}
    late = toy(target, "ls_peek(peer);")[0]
    assert run_tvla(Campaign(), "", whole(late, POINT, model=model)).leaks


def test_a_peak_must_come_again_in_a_second_set():
    class Lucky(Campaign):
        def run(self, job):
            tally = super().run(job)
            tally["sums"][0, 0, 0] -= 300 * (job.recording.repetition == 0)
            tally["sums"][0, 0, 1] = tally["sums"][0, 0, 0] ** 2 // 300 + 1
            return tally

    result = run_tvla(Lucky(), "", whole(toy(M4)[0], KEY))
    assert (result.leaks, result.unconfirmed) == (False, 1)


def test_noise_has_the_deviation_asked_for():
    quiet, noisy = (next(whole(toy(M4)[0], KEY, noise=x).batches(0)).traces() for x in (0, 20))
    assert (noisy - quiet).std() == pytest.approx(20, rel=0.05)
    assert (noisy - quiet).mean() == pytest.approx(0, abs=1.5)


@pytest.mark.parametrize("target", ISAS)
def test_a_path_that_depends_on_the_key_is_an_error(target):
    device = toy(target, "if (*key & 1) ls_peek(peer);")[0]
    with pytest.raises(Fault, match="path depends on"):
        run_tvla(Campaign(), "", whole(device, KEY))


def test_a_build_with_a_wrong_result_is_not_tested():
    with pytest.raises(Fault, match="wrong secret"):
        whole(toy(M4, "out[1] = 1;")[0], KEY)


@cache
def laboratory():
    return Laboratory(library(M4, features="fourq-protected"), Conditions(traces=256, seed=1))


@cache
def findings(row):
    return list(laboratory().run(Campaign(), ROWS[row]))


@pytest.mark.parametrize(
    "row", ["fourq-none", "fourq-blinding", "fourq-projective", "fourq-scalar", "fourq-all"]
)
def test_the_published_rows_and_their_controls(row):
    for finding in findings(row):
        assert finding.result.leaks == (row == "fourq-none"), leakage_report.line(finding)
        assert row == "fourq-none" or finding.control.leaks, leakage_report.line(finding)


def test_nothing_leaks_in_the_whole_call_but_the_input_and_the_output():
    for finding, regions in zip(
        findings("fourq-whole"), [{"input", "output"}, {"output"}], strict=True
    ):
        assert finding.passed and {leak.region for leak in finding.leaks} == regions
        assert finding.result.judged.mean() > 0.95


def test_address_randomisation_hides_the_swap_bit():
    lab = Laboratory(library(M4, features="x25519-protected"), Conditions(traces=256))
    [bare], [masked] = (lab.run(Campaign(), ROWS[f"x25519-swap-{x}"]) for x in ("open", "masked"))
    assert bare.result.leaks and all("swap" in leak.site.function for leak in bare.leaks)
    assert masked.control.leaks and not masked.result.leaks


def test_a_result_does_not_count_without_its_control():
    good = findings("fourq-all")[0]
    bad = Finding(good.row, good.result, [], control=good.result)
    assert good.passed and not bad.passed and "does not count" in leakage_report.line(bad)


def test_cpa_recovers_the_digit_from_distances_and_through_noise():
    recording = replace(laboratory().recording(ROWS["fourq-none"], CPA), model=Model.hd, noise=3)
    result = run_cpa(Campaign(), "", recording)
    assert result.leaks and result.rho < 0.9 and result.counts.tolist() == [128, 256]


def test_workers_give_the_same_sums():
    recording = laboratory().recording(ROWS["fourq-all"], POINT)
    job = TvlaJob("", replace(recording, span=range(20_000, 90_000), traces=600, noise=1))
    with open_campaign(None, jobs=2) as campaign:
        there = campaign.run(job)
    assert job.chunks == 2 and there["traces"].tolist() == [300, 300]
    assert (there["sums"] == Campaign().run(job)["sums"]).all()


@pytest.fixture
def leak(monkeypatch, tmp_path):
    """The command, in this process and on the library that is built already."""

    def run(*arguments):
        def built(request, conditions, rows):
            monkeypatch.setattr(laboratory(), "conditions", conditions)
            return {"fourq-protected": laboratory()}

        monkeypatch.setattr(leakage, "laboratories", built)
        done = limbsmith("leak", "--jobs=1", "--seed=1", *arguments)
        return done.returncode, done.stdout + done.stderr

    monkeypatch.chdir(tmp_path)
    return run


def test_the_report(leak, tmp_path):
    status, printed = leak("fourq-none", "--traces=200")
    folder = tmp_path / "leakage"
    report = (folder / "report.md").read_text("utf-8")
    results = json.loads((folder / "leakage.json").read_text())
    assert status == 0 and "digit recovered: rank 1" in printed
    assert all("traces are simulated" in text for text in (printed, report, results["note"]))
    for name in "fourq-none-point.svg", "fourq-none-cpa.svg":
        assert f"]({name})" in report and "simulated" in (folder / name).read_text("utf-8")
    with (folder / "fourq-none-point.csv").open(encoding="utf-8") as file:
        named = list(csv.DictReader(file))
    count = sum(len(row["samples"].split()) for row in named)
    assert results["version"] == 1 and count == results["tests"][0]["leaking_samples"] > 1000
    assembly = (folder / "fourq-protected/limbsmith_kernels.S").read_text("utf-8").split("\n")
    for row in named:
        assert assembly[int(row["line"].split(":")[1]) - 1].split() == row["instruction"].split()
    assert not list(folder.glob("checkpoint*"))

    assert leak("fourq-none", "--test=cpa", "--traces=16", "--noise=99")[0] == 1
    assert not (folder / "fourq-none-point.csv").exists()


def test_exports_hold_the_traces_that_the_test_saw(leak, tmp_path):
    for name in "a.npy", "a.trs":
        assert leak("fourq-none", "--test=point", "--traces=70", f"--export={name}")[0] == 0
    traces, inputs = np.load("a.npy"), np.load("a.inputs.npz")
    fixed, varied = (traces[inputs["group"] == group] for group in (0, 1))
    assert len({bytes(x) for x in inputs["peer"]}) == 1 + len(varied) == 36
    ours = run_tvla(Campaign(), "", laboratory().recording(ROWS["fourq-none"], POINT)).t
    varies = varied.std(axis=0) > 0
    theirs = stats.ttest_1samp(varied[:, varies].astype(float), fixed[:1, varies])[0]
    assert ours[varies] == pytest.approx(-theirs) and len(inputs["address"]) == len(ours)
    with trsfile.open("a.trs") as file:
        description = file.get_header(trsfile.Header.DESCRIPTION)
        assert description == inputs["description"] and json.loads(description)["version"] == 1
        assert (np.array([trace.samples for trace in file]) == traces).all()
        assert bytes(file[69].parameters["PEER"].value) == bytes(inputs["peer"][69])
    assert sorted(x.name for x in tmp_path.iterdir()) == ["a.inputs.npz", "a.npy", "a.trs"]


ONE = "fourq-none", "--test=point"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fourq-al"], "fourq-all"),
        (["fourq-whole", "--test=cpa"], "no such test"),
        (["--traces=3"], "--traces"),
        (["--noise=nan"], "--noise"),
        (["--target=z80"], "unknown target"),
        (["--out=library"], "other than a leakage report"),
        (["--out=notes"], "not written by limbsmith"),
        (["--out=notes/report.md"], "cannot write"),
        (["--export=a.npy"], "one test of one row"),
        ([*ONE, "--export=a.txt"], ".npy or .trs"),
        ([*ONE, "--export=notes/old.npy"], "old.inputs.npz exists"),
        ([*ONE, "--export=a.trs", "--traces=9000000"], "the limit is 16"),
    ],
)
def test_bad_use_changes_nothing(leak, tmp_path, arguments, message):
    write_folder(tmp_path / "library", {"limbsmith.h": ""})
    (tmp_path / "notes").mkdir()
    for name in "report.md", "old.inputs.npz":
        (tmp_path / "notes" / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    status, printed = leak(*arguments)
    assert status == 2 and message in printed and sorted(tmp_path.rglob("*")) == before


def test_a_table_keeps_the_rows_that_have_the_test():
    rows = choose_rows(["fourq", "fourq-all"], [KEY])
    assert [row.name for row in rows] == ["fourq-scalar", "fourq-all", "fourq-whole"]
    with pytest.raises(InputError):
        choose_rows([""])


def test_the_page_has_every_row():
    page = (ROOT / "docs" / "leakage.md").read_text("utf-8")
    assert [name for name in ROWS if f"| `{name}` |" not in page] == []
