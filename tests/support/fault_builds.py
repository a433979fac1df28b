"""The fault laboratory's usual builds, each compiled once."""

from functools import cache

from limbsmith.verify.lab.faults.images import LibraryBuild
from tests.support.libraries import M4, library


@cache
def build_of(features):
    return LibraryBuild(library(M4, features=features), features, "clang")
