#include "limbsmith_guard.h"

/* A sound source gives one unfit value in 2^126 or fewer. */
#define REDRAWS 3
#define KEY_VERSION 1
/* Less than ls_burn clears. Twice this is more than the C's frames between a public function and
 * its kernels. */
#ifdef __OPTIMIZE__
#define MARGIN 128
#else
#define MARGIN 224
#endif

void ls_guard_start(ls_guard *guard, ls_rng rng, void *context)
{
    guard->rng = rng;
    guard->context = context;
    ls_wipe(&guard->steps, sizeof guard->steps);
}

static ls_status fill(const ls_guard *guard, uint8_t *out, size_t size)
{
    return guard->rng && guard->rng(guard->context, out, size) == 0 ? LS_OK : LS_RNG_FAILED;
}

ls_status ls_guard_draw(ls_guard *guard, uint8_t *out, size_t size)
{
    LS_STEP(guard); /* so the source finds no secret in a register that it might push */
    return fill(guard, out, size);
}

ls_status ls_guard_redraw(ls_guard *guard, uint8_t *out, size_t size, unsigned attempt)
{
    return attempt < REDRAWS ? fill(guard, out, size) : LS_RNG_FAILED;
}

/* Blocks go from the end down. The last overlaps the one before, unless the size is a multiple of
 * 8. */
#define NEXT_BLOCK(size) ((size) > 8 ? (size) - 8 : 0)

ls_status ls_guard_compare(const void *a, const void *b, size_t size)
{
    unsigned differ = 0;

    while (size) {
        size = NEXT_BLOCK(size);
        differ |= ls_guard_differ((const uint8_t *)a + size, (const uint8_t *)b + size);
    }
    return differ ? LS_FAULT : LS_OK;
}

ls_status ls_guard_transfer(void *to, const void *from, size_t size)
{
    for (size_t at = size; at;) {
        at = NEXT_BLOCK(at);
        ls_guard_copy((uint8_t *)to + at, (const uint8_t *)from + at);
    }
    return ls_guard_compare(to, from, size);
}

/* It gives a known failure whatever it is given: a fault may send a success here, or a number that
 * a one-byte enum would cut to 0. Its erasing returns one too, as a fault may leave that result in
 * the register. */
static ls_status fail(ls_guard *guard, volatile ls_status status, uint8_t *out, size_t size)
{
    ls_erase(LS_FAULT, out, size); /* a source may report success and write nothing */
    if (status != LS_RNG_FAILED && ls_guard_draw(guard, out, size) != LS_OK)
        ls_erase(LS_FAULT, out, size);
    return status == LS_BAD_KEY || status == LS_RNG_FAILED ? status : LS_FAULT;
}

ls_status ls_guard_finish(ls_guard *guard, ls_status status, unsigned steps, uint8_t *out,
                          size_t size)
{
    const uint8_t *const taken = guard->steps.bytes;

    /* No call has 0 steps, but a fault may leave 0 in both arguments before the first is taken. */
    if (status != LS_OK || !steps || (taken[0] | (unsigned)taken[1] << 8) != steps ||
        taken[2] | taken[3])
        return fail(guard, status, out, size);
    return LS_OK;
}

LS_APART static void burn_deepest(void)
{
    ls_limb margin[MARGIN / sizeof(ls_limb)];

    LS_CLEAR_UP(margin);
}

LS_APART void ls_guard_burn_deeper(void)
{
    ls_limb margin[MARGIN / sizeof(ls_limb)];

    burn_deepest();
    LS_CLEAR_UP(margin);
}

int ls_guard_counting_rng(void *context, uint8_t *out, size_t length)
{
    volatile uint8_t *const count = context;

    while (length--)
        *out++ = *count += 37;
    return 0;
}

void ls_seal(void *key, size_t size, uint8_t kind)
{
    uint8_t *const bytes = key;
    volatile uint8_t *const header = key; /* or a compiler may make one unaligned access of two */

    header[0] = kind;
    header[1] = KEY_VERSION;
    ls_guard_checksum(bytes + size - 4, bytes, (unsigned)size / 2 - 2);
}

int ls_is_sealed(const void *key, size_t size, uint8_t kind)
{
    const uint8_t *const bytes = key;
    const volatile uint8_t *const header = key;
    uint8_t end[8];
    unsigned differ;

    ls_guard_copy(end, bytes + size - 8);
    ls_guard_checksum(end + 4, bytes, (unsigned)size / 2 - 2);
    differ = ls_guard_differ(end, bytes + size - 8);
    ls_erase(LS_OK, end, sizeof end);
    return !differ && header[0] == kind && header[1] == KEY_VERSION;
}

#ifdef LS_EVALUATION

/* Each has its own text, so that no compiler makes one function of them. */
#define DEFINE_MARKER(name)                              \
    __attribute__((noinline)) void ls_mark_##name(void)  \
    {                                                    \
        __asm__ volatile("/* " #name " */" ::: "memory"); \
    }
LS_MARKERS(DEFINE_MARKER)

ls_status ls_guard_hold(ls_guard *guard, uint8_t *out, size_t size)
{
    LS_STEP(guard);
    for (volatile uint8_t *byte = out; size--;)
        *byte++ = 0x5c;
    return LS_OK;
}

#endif
