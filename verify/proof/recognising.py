"""Works out which library a user's image was linked from, so that its kernels get their contracts.

A wrong guess cannot prove anything false. It holds a kernel to a contract that it does not keep.
"""

from collections.abc import Collection, Mapping

from limbsmith.generator.configuration import PROFILES, resolve
from limbsmith.generator.contents import CURVES, feature_kernels
from limbsmith.generator.curves.blinding import BLINDING
from limbsmith.generator.curves.registry import FEATURES, components_of
from limbsmith.generator.dsl.builder import build
from limbsmith.generator.schedule import Schedule
from limbsmith.generator.settings import Settings
from ..harness.image import Image
from ..specs.kernels import specifications_of


def settings_of(image: Image, given: Mapping[str, object]) -> Settings:
    """The `given` settings, with the profile and the fewest features that explain the image."""

    def resolved(**choices: object) -> Settings:
        return resolve(image.target, {**given, **choices})

    profiles = dict.fromkeys([resolved().profile, *(() if "profile" in given else PROFILES)])
    profile = max(profiles, key=lambda x: _likeness(image, resolved(profile=x, features=FEATURES)))
    named = resolved().features if "features" in given else ()
    features, everything = FEATURES, _found(image, resolved(profile=profile, features=FEATURES))
    for feature in reversed(FEATURES):
        fewer = tuple(x for x in features if x != feature or x in named)
        if fewer and _found(image, resolved(profile=profile, features=fewer)) == everything:
            features = fewer
    settings = resolved(profile=profile, features=features)
    if "randomize_table" in given or BLINDING not in components_of(features):
        return settings
    # This setting changes the lookup's contract, and shows in the kernels that it does without.
    scaled = resolved(profile=profile, features=features, randomize_table=True)
    return scaled if _found(image, scaled) == everything else settings


def _found(image: Image, settings: Settings) -> Collection[str]:
    """The kernels and self-tests of that library that the image has."""
    names = [x.name for x in feature_kernels(settings.isa(image.target).traits, settings)]
    names += (part.self_test[0] for part in components_of(settings.features) if part.self_test)
    return image.symbols.keys() & {f"{settings.prefix}_{name}" for name in names}


def _likeness(image: Image, settings: Settings) -> int:
    """Profiles differ in which kernels they have, and in the sizes of the lookups' tables."""
    traits = settings.isa(image.target).traits
    stated = specifications_of(settings, CURVES, traits)
    kernels = {kernel.name: kernel for kernel in feature_kernels(traits, settings)}
    present = [name for name in kernels if f"{settings.prefix}_{name}" in image.symbols]
    lookups = (name for name in present if name in stated and stated[name].indices)
    programs = (build(kernels[x], traits, Schedule().choices(x)) for x in lookups)
    tables = (table for program in programs for table in program.constants)
    sizes = (image.sizes.get(f"{settings.prefix}_{x.name}") == x.size for x in tables)
    return len(present) + sum(sizes)
