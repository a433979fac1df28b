"""A field's kernels find their tables by the shape of its prime, whatever they are called."""

import random
import tomllib

import pytest
from sympy import prevprime

from limbsmith.generating import Request
from limbsmith.generator import resources
from limbsmith.generator.catalogue import load_schedule
from limbsmith.generator.contents import Contents
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.edits.key import read_key
from limbsmith.generator.errors import InputError
from limbsmith.generator.fields.field import Field
from limbsmith.generator.fields.kernels import bare_field
from limbsmith.generator.fields.montgomery import Montgomery
from limbsmith.generator.fields.prime import CONDITIONS
from limbsmith.generator.fields.representation import representation_of
from limbsmith.generator.pipeline import compile_kernels
from limbsmith.generator.schedule import Layer, Schedule
from tests.support.libraries import M4, MEGA
from tests.support.own_kernels import Own
from tests.support.primes import NAMED


def private(p, stem="mine"):
    return Field(representation_of(p), stem, private=True)


def loaded(target=M4, kernels=(), **given):
    chip, settings, _ = Request(target, given).resolve()
    return settings.isa(chip), load_schedule(chip, settings, Contents(user=Own(tuple(kernels))))


def compiled(*kernels):
    return list(compile_kernels(kernels, *loaded(), {}).values())


def test_every_shipped_section_for_a_kind_of_prime_fits_a_kernel():
    tables = tomllib.loads((resources.SCHEDULES / f"{M4}.toml").read_text("utf-8"))["when"]
    kernels = (x for name in CONDITIONS for x in tables[name]["kernel"].values())
    shipped = {digest for x in kernels for digest in read_key("".join(x.get("edits", "").split()))}
    primes = [NAMED[name] for name in ("p256", "bn254", "shapeless")]
    fields = [x for p in primes for x in (private(p), bare_field(representation_of(p)))]
    functions = [x for field in fields for x in compiled(field.mul, field.sqr, field.sqr_n)]
    assert all(function.edits and not function.stale_edits for function in functions)
    assert {digest for function in functions for digest in read_key(function.edits)} == shipped


def test_primes_of_one_shape_share_their_edits_and_others_miss_none():
    (usual,) = compiled(private(NAMED["shapeless"]).mul)
    for seed in range(4):
        p = prevprime(random.Random(seed).getrandbits(256) | 1 << 255)
        assert compiled(private(p, f"f{seed}").mul)[0].edits == usual.edits
    (other,) = compiled(private(NAMED["p224"]).mul)
    assert not other.edits and not other.stale_edits


def test_each_kernel_is_scheduled_for_its_own_prime():
    _, schedule = loaded(MEGA)
    found = [schedule.choices(private(NAMED[x]).mul) for x in ("p256", "bn254", "sike434")]
    assert [x.quotient for x in found] == ["columns", "rolled", "rolled"]
    assert [x.montgomery for x in found] == ["apart", "apart", "interleaved"]


def test_a_name_alone_finds_no_shipped_table():
    namesake = Kernel("fp_mul", "", (), print, statement="as every kernel of a user has")
    assert loaded()[1].choices(namesake).reduce == "mersenne"
    assert loaded(kernels=[namesake])[1].choices(namesake).reduce != "mersenne"
    assert loaded()[1].choices(private(2**130 - 5, "fp").mul).reduce != "mersenne"


def test_a_kind_of_prime_within_another_condition(tmp_path):
    def blocks(heading, **given):
        path = tmp_path / "schedule.toml"
        path.write_text(f'version = 1\ntarget = "{M4}"\n[when.{heading}.default]\nblock = 9\n')
        _, schedule = loaded(schedule=path, **given)
        fields = (private(NAMED[x]) for x in ("secp256k1", "p256", "p384"))
        return [schedule.choices(x.mul).block == 9 for x in fields]

    assert blocks("large.Montgomery") == [False, False, True]
    assert blocks("small.sparse", profile="small") == [False, True, True]
    assert blocks("small.sparse") == [False, False, False]
    with pytest.raises(InputError, match=r"when\.large.*fast"):
        blocks("large.fast")


def test_sums_that_are_interleaved_in_turn_keep_their_carries():
    isa, _ = loaded()
    keys = {"montgomery": "interleaved", "digits": 2, "interleave": True}
    for p in NAMED.values():
        kernel = Field(Montgomery(p), "mine", private=True).mul
        assert compile_kernels([kernel], isa, Schedule(layers=(Layer(keys, {}),)), {})
