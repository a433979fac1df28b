"""All that this folder brings."""

from limbsmith.generator.isa.architecture import Architecture, Builds
from limbsmith.generator.isa.armv7em import guards
from limbsmith.generator.isa.armv7em.backend import Armv7emBackend
from limbsmith.generator.isa.armv7em.choices import Armv7emChoices
from limbsmith.generator.isa.armv7em.parts import PARTS

_CMAKE = """\
# Clang's objects have a note on the stack and GCC's have none. GNU ld warns of the mix.
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    target_link_options({name} INTERFACE LINKER:-z,noexecstack)
endif()"""
_C_PREAMBLE = """\
/* On ARM, GCC and Clang give an enum different sizes, and a linker warns of the mix. Neither that
 * size nor wchar_t's matters to this library, and these two attributes say so. */
#if defined(__GNUC__) && defined(__ARM_EABI__) && defined(__ELF__) && !defined(LS_PLAIN_C)
__asm__(".eabi_attribute Tag_ABI_enum_size, 0\\n.eabi_attribute Tag_ABI_PCS_wchar_t, 0");
#endif

/* Such a build keeps the address of its data in a preserved register. */
#ifdef __ARM_RWPI
#define LS_STATIC_BASE
#endif"""

ARMV7EM = Architecture(
    "ARMv7E-M",
    PARTS,
    Armv7emBackend,
    # Neither Arduino nor PlatformIO has a word for an ARM core, so there only the guard can tell.
    Builds(
        guards.refusals,
        guards.zephyr_needs,
        cmake=_CMAKE,
        position_independent=True,
        frame_pointer="r7",
        clang_fixes=("r9",),
        c_preamble=_C_PREAMBLE,
        # The Cortex-M0 and M23 have no long multiply, and the M3's ends early on small operands.
        narrow_multiplier=tuple(f"defined(__ARM_ARCH_{x}__)" for x in ("6M", "7M", "8M_BASE")),
    ),
    choices=Armv7emChoices,
    conditions={"fpu": lambda part, _: part.fpu},
)
