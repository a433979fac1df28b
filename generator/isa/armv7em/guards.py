"""The ARM builds that the kernels would be wrong in. They need Thumb-2 and UMAAL."""

from limbsmith.generator.isa.armv7em.parts import Armv7emTarget
from limbsmith.generator.isa.refusal import Refusal, generate_for, other_isa

# With no -mcpu a compiler assumes an ARM7TDMI. Some builds give none for assembly files, so there
# the file names its own architecture, and the C is left to refuse a wrong core.
CORE_UNNAMED = "defined(__ASSEMBLER__) && defined(__ARM_ARCH_4T__)"
_NAMED = f"!({CORE_UNNAMED})"
_NO_UMAAL = "!defined(__ARM_FEATURE_DSP) || __ARM_ARCH < 7"
_CACHED = (
    "defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE != 'M'",
    # A Cortex-M7 shows only by its FPU, and an M55 or M85 by its vector extension or its version.
    "defined(__ARM_FP) && (__ARM_FP & 8)",
    "defined(__ARM_ARCH_7EM__) && defined(__ARM_FPV5__)",
    "defined(__ARM_FEATURE_MVE)",
    "defined(__ARM_ARCH_8_1M_MAIN__)",
)
_ZEPHYR_CORES = (
    "CPU_CORTEX_M4 || CPU_CORTEX_M7 || ARMV8_M_DSP || CPU_AARCH32_CORTEX_A || CPU_AARCH32_CORTEX_R"
)


def zephyr_needs(target: Armv7emTarget, secret_addresses: bool) -> list[str]:
    needs = [_ZEPHYR_CORES]
    if secret_addresses:
        needs.append("!CPU_HAS_DCACHE && !CPU_CORTEX_M7")
    if target.fpu:
        needs.append("FPU && FPU_SHARING")
    return needs


def refusals(target: Armv7emTarget, secret_addresses: bool) -> list[Refusal]:
    portable = generate_for("portable")
    found = [
        other_isa("__arm__"),
        Refusal(("defined(__ARMEB__)",), "this build is big-endian", portable),
        Refusal(
            (f"{_NAMED} && ({_NO_UMAAL})",),
            "-mcpu is missing, or names a core with no Thumb-2 UMAAL",
            portable,
        ),
    ]
    if target.fpu:
        no_fpu = f"{_NAMED} && !defined(__ARM_FP)"
        found.append(Refusal((no_fpu,), "this build has no FPU", generate_for("cortex-m4")))
    if secret_addresses:
        reason = "this core has a cache, through which lookup=direct leaks the secret"
        found.append(Refusal(_CACHED, reason, f"{generate_for(target.name)} --set lookup=scan"))
    return found
