#include "limbsmith_guard.h"

/* A sound source gives one unfit value in 2^126 or fewer. */
#define REDRAWS 3
#define LARGEST_TRANSFER 200
/* Less than ls_wipe_stack clears. Twice this is more than the C's frames between a public
 * function and its kernels. */
#ifdef __OPTIMIZE__
#define MARGIN 128
#else
#define MARGIN 224
#endif

/* For a function of which the small chips have no room for several copies. */
#if LS_STRAYS
#define ONE_COPY LS_APART
#else
#define ONE_COPY
#endif

ONE_COPY static ls_status fill(const ls_guard *guard, uint8_t *out, size_t size)
{
    const ls_request *const request = &guard->request;

    if (!LS_RNG_IS_SEALED(request))
        return LS_FAULT;
    return request->rng && request->rng(request->context, out, size) == 0 ? LS_OK : LS_RNG_FAILED;
}

ONE_COPY ls_status ls_guard_draw(ls_guard *guard, uint8_t *out, size_t size)
{
    LS_STEP(guard); /* so the source finds no secret in a register that it might push */
    return fill(guard, out, size);
}

ls_status ls_guard_redraw(ls_guard *guard, uint8_t *out, size_t size, unsigned attempt)
{
    ls_wipe_stack();
    return attempt < REDRAWS ? fill(guard, out, size) : LS_RNG_FAILED;
}

ls_status ls_guard_health_test(const uint8_t drawn[32])
{
    if (ls_guard_compare(drawn, drawn + 16, 16) == LS_OK)
        return LS_RNG_FAILED;
    for (const uint8_t *half = drawn; half != drawn + 32; half += 16)
        if (ls_guard_compare(half, half + 1, 15) == LS_OK)
            return LS_RNG_FAILED;
    return LS_OK;
}

ls_status ls_guard_draw_tested(ls_guard *guard, uint8_t *out, size_t size)
{
    ls_erase(LS_OK, out, size);
    LS_TRY(ls_guard_draw(guard, out, size));
    return ls_guard_health_test(out);
}

/* It only reads, and a block that it misses is one fault. */
ONE_COPY ls_status ls_guard_compare(const void *a, const void *b, size_t size)
{
    unsigned differ = 0;

    while (size) {
        size = size > 8 ? size - 8 : 0;
        differ |= ls_guard_differ((const uint8_t *)a + size, (const uint8_t *)b + size);
    }
    return differ ? LS_FAULT : LS_OK;
}

LS_APART ls_status ls_guard_transfer(void *to, const void *from, size_t size)
{
    const volatile size_t bytes = size;

    LS_EACH_BLOCK(at, bytes, 8) {
        if (at >= LARGEST_TRANSFER) /* a negative size would run down the stack */
            return LS_FAULT;
#if LS_STRAYS
        if ((uintptr_t)to + at <= (uintptr_t)&bytes) /* the job lies above this frame */
            return LS_FAULT;
#endif
        ls_guard_copy((uint8_t *)to + at, (const uint8_t *)from + at);
    }
    return ls_guard_compare(to, from, size);
}

#if LS_STRAYS
/* For a fault that no later check would find in time, so the call must not go on. */
#define REQUIRE(condition) \
    if (!(condition))      \
        for (;;) {         \
        }

/* A job's output port points at its own result, which other memory does not. */
LS_APART void *ls_guard_own(void *pointer, const void *job)
{
    const ls_guard *const guard = job;

    REQUIRE(guard->request.ports[LS_OUT].own == guard->result)
    REQUIRE((uintptr_t)pointer - (uintptr_t)job < guard->size)
    return pointer;
}
#endif

LS_APART void ls_guard_wipe_all(void *object, size_t size)
{
#ifdef LS_PORTABLE
    ls_wipe(object, size); /* a compiler may drop the stores of a kernel that is C */
#elif LS_STRAYS
    /* A block's last byte is marked, and the kernel clears it last. If the kernel's pointer has gone
     * wrong at any store, the mark is still there. Each use reads the block's place anew. */
    const volatile size_t bytes = size;
    volatile uint8_t *volatile block;

    LS_EACH_BLOCK(at, bytes, 64) {
        block = (uint8_t *)object + at;
        REQUIRE((uintptr_t)block > (uintptr_t)&block)
        block[63] = 0xff;
        REQUIRE(block[63] == 0xff)
        ls_guard_wipe((ls_limb *)(uintptr_t)block);
        REQUIRE(block[63] == 0)
    }
#else
    const volatile size_t limbs = size / sizeof(ls_limb);

    LS_EACH_BLOCK(at, limbs, 64 / sizeof(ls_limb))
        ls_guard_wipe((ls_limb *)object + at);
#endif
}

#define WIPE_WITH(margin) (ls_wipe_stack(), ls_guard_wipe_all(margin, sizeof margin))

#if LS_STRAYS
LS_APART static void wipe_deepest(unsigned word)
{
    ls_limb margin[MARGIN / sizeof(ls_limb)];

    REQUIRE(word == LS_DEEPER)
    WIPE_WITH(margin);
}

LS_APART void ls_guard_wipe_deeper_given(unsigned word)
{
    ls_limb margin[MARGIN / sizeof(ls_limb)];

    wipe_deepest(word);
    WIPE_WITH(margin);
}
#else
LS_APART static void wipe_deepest(void)
{
    ls_limb margin[MARGIN / sizeof(ls_limb)];

    WIPE_WITH(margin);
}

LS_APART void ls_guard_wipe_deeper(void)
{
    ls_limb margin[MARGIN / sizeof(ls_limb)];

    wipe_deepest();
    WIPE_WITH(margin);
}
#endif

int ls_guard_counting_rng(void *context, uint8_t *out, size_t length)
{
    volatile uint8_t *const count = context;

    while (length--)
        *out++ = *count = (uint8_t)(*count + 37);
    return 0;
}

#ifdef LS_EVALUATION

ls_status ls_guard_hold(ls_guard *guard, uint8_t *out, size_t size)
{
    LS_STEP(guard);
    for (volatile uint8_t *byte = out; size--;)
        *byte++ = 0x5c;
    return LS_OK;
}

#endif
