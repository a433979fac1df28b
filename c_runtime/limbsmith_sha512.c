/* SHA-512's buffering and padding. The data may be secret, and its length is public. */
#include "limbsmith_signatures.h"

#ifndef LS_OWN_SHA512

#define BLOCK 128u

ls_status ls_sha512_init(ls_sha512_state *state)
{
    ls_sha512_start(state->hash);
    state->low = state->high = 0;
    return LS_OK;
}

ls_status ls_sha512_update(ls_sha512_state *state, const uint8_t *data, size_t length)
{
    while (length) {
        size_t filled = state->low % BLOCK, size = BLOCK - filled;

        if (size > length)
            size = length;
        if (size < BLOCK)
            ls_copy(state->block + filled, data, size);
        if (filled + size == BLOCK) {
            LS_WATCHDOG();
            ls_sha512_compress(state->hash, state->hash, filled ? state->block : data);
        }
        state->low += (uint32_t)size;
        state->high += state->low < size;
        data += size;
        length -= size;
    }
    ls_burn();
    return LS_OK;
}

static void put_big_endian(uint8_t *end, uint32_t value)
{
    for (; value; value >>= 8)
        *--end = (uint8_t)value;
}

/* In bits. */
static void put_length(uint8_t *end, uint32_t low, uint32_t high)
{
    put_big_endian(end, low << 3);
    high <<= 3;
    low >>= 29;
    put_big_endian(end - 4, high | low);
}

ls_status ls_sha512_final(ls_sha512_state *state, uint8_t digest[64])
{
    size_t filled = state->low % BLOCK;

    state->block[filled++] = 0x80;
    ls_erase(LS_OK, state->block + filled, BLOCK - filled);
    if (filled > BLOCK - 16) {
        LS_WATCHDOG();
        ls_sha512_compress(state->hash, state->hash, state->block);
        ls_erase(LS_OK, state->block, filled);
    }
    put_length(state->block + BLOCK, state->low, state->high);
    LS_WATCHDOG();
    ls_sha512_compress(digest, state->hash, state->block);
    return LS_FINISH(LS_OK, *state);
}

#endif

ls_status ls_sha512_of_two(uint8_t digest[64], const uint8_t *head, size_t head_length,
                           const uint8_t *data, size_t length)
{
    uint8_t *const volatile out = digest; /* or a skipped move could send it to a caller's buffer */
    ls_sha512_state state;

    if (ls_sha512_init(&state) || ls_sha512_update(&state, head, head_length) ||
        ls_sha512_update(&state, data, length) || ls_sha512_final(&state, out))
        return LS_FINISH(ls_erase(LS_FAULT, out, 64), state);
#ifdef LS_OWN_SHA512
    return LS_FINISH(LS_OK, state);
#else
    return LS_OK;
#endif
}

ls_status ls_sha512(uint8_t digest[64], const uint8_t *data, size_t length)
{
    return ls_sha512_of_two(digest, data, 0, data, length);
}
