/* Each calls a function of a portable library on this machine, and observes what C cannot promise. */
#include <stdint.h>
#include <valgrind/memcheck.h>

#define DEPTH 16384
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h

typedef uintptr_t word;
typedef unsigned function(PARAMETERS);

/* The library is compiled with -DLS_REVEAL=probe_reveal. */
uint32_t probe_reveal(uint32_t limb)
{
    VALGRIND_MAKE_MEM_DEFINED(&limb, sizeof limb);
    return limb;
}

/* How many branches and addresses depend on a secret. `spans` has the first and the end of the secret
 * bytes in each argument. Memcheck takes them for uninitialised, and follows them through the code. */
unsigned probe_branches(function *entry, const uint8_t spans[8][2], PARAMETERS)
{
    const word arguments[] = {a, b, c, d, e, f, g, h};
    const unsigned before = VALGRIND_COUNT_ERRORS;

    for (unsigned i = 0; i < 8; i++)
        VALGRIND_MAKE_MEM_UNDEFINED(arguments[i] + spans[i][0], spans[i][1] - spans[i][0]);
    entry(a, b, c, d, e, f, g, h);
    return VALGRIND_COUNT_ERRORS - before;
}

/* Moves the free stack into `copy`, and leaves zeros. */
static __attribute__((noinline)) void sweep(uint8_t copy[DEPTH])
{
    uint8_t stack[DEPTH];
    volatile uint8_t *byte;

    __asm__("" : "=r"(byte), "=m"(stack) : "0"(&stack[0]));
    for (unsigned i = 0; i < DEPTH; i++) {
        copy[i] = byte[i];
        byte[i] = 0;
    }
}

unsigned probe_stack(function *entry, uint8_t left[DEPTH], PARAMETERS)
{
    sweep(left);
    entry(a, b, c, d, e, f, g, h);
    sweep(left);
    __asm__ volatile("" ::: "memory");
    return 0;
}
