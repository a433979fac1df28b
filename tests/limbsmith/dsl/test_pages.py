"""The tutorial can be followed, and the reference has every public name and limit."""

import re

import pytest

from limbsmith import dsl
from limbsmith.dsl import integers, loops, names, trace, types
from limbsmith.generator.dsl.signature import MAX_PARAMETERS
from tests.support.libraries import ROOT
from tests.support.pages import Page, shell

REFERENCE = (ROOT / "docs" / "dsl.md").read_text("utf-8")


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    page = Page("docs/writing-a-kernel.md", tmp_path)
    (refusal,) = re.findall(r"```text\n(.*?)```", page.text, re.S)
    page.text = page.text.replace(f"```text\n{refusal}```", "")
    page.follow(*re.findall(r"^## (.*)", page.text, re.M))
    meter = tmp_path / "meter.py"
    meter.write_text(
        meter.read_text().replace("= (meter.total + reading) % 2**64", "= meter.total + reading")
    )
    done = shell(
        "limbsmith generate --target cortex-m4 --kernels meter.py --out x", tmp_path, False
    )
    assert done.returncode == 2 and done.stderr.endswith(refusal) and "Traceback" not in done.stderr


def test_the_reference_has_every_name():
    table = REFERENCE.partition("\n## ")[0]
    assert sorted(re.findall(r"\[`(\w+)`\]", table)) == dsl.__all__


def test_the_reference_has_the_limits():
    table = REFERENCE.partition("## Limits")[2].split("\n\n")[1]
    assert [int(x.replace(",", "")) for x in re.findall(r"\d[\d,]*\d", table)] == [
        integers.MAX_BITS,
        integers.MAX_WORKING_BITS,
        types.MAX_LEAVES,
        MAX_PARAMETERS,
        trace.MAX_STEPS,
        loops.MAX_COUNT,
        loops.MAX_BLOCK,
        names.MAX_LENGTH,
    ]
