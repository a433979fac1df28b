import gc

import pytest

from tests.support.libraries import EXHAUSTIVE

gc.set_threshold(100_000)  # as the command line does

# Slow cases that `make test` leaves to `make test-all`.
SLOW = (
    "test_it_runs_outside_the_checkout[git]",
    "leaves_no_secret[gcc--Os",
    "leaves_no_secret[clang--Oz",
    "leaves_no_secret[clang--O3",
    "with_alignment_traps_on[0]",
    "with_alignment_traps_on[2]",
    "test_a_users_prime[atmega2560-2^521-1]",
    "test_each_target_with_its_defaults[atxmega256a3]",
    "test_reserved_registers_are_never_named[cortex-m4-r9]",
    "test_other_settings[atmega2560-{'gap'",
    "test_the_benchmark_page_is_not_stale[cortex-m4]",
    "test_schnorrq.py::test_every_check[atmega2560]",
    "test_schnorrq.py::test_the_outside_vectors[atmega2560]",
    "test_protected.py::test_the_outside_vectors_of_signing",
    "test_protected.py::test_the_outside_vectors_of_key_exchange",
    "test_results_when_optimised[clang",
    "test_a_flash_limit_is_kept_or_reported",
    "test_keys_agree_between_the_isas",
    "test_the_largest_prime_on_the_smallest_chip",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each process keeps the kernels that it has compiled, so a slow ISA's tests go to one."""
    for item in items:
        left = item.get_closest_marker("exhaustive") or any(case in item.nodeid for case in SLOW)
        if left and not EXHAUSTIVE:
            item.add_marker(pytest.mark.skip(reason="slow: `make test-all` runs it"))
        for group in "portable", "mega", "msp430":
            if group in item.nodeid:
                item.add_marker(pytest.mark.xdist_group(group))
                break
