/* Reads a signature in DER: a SEQUENCE of two INTEGERs, each in the fewest bytes. */
#include "limbsmith_p256.h"

/* Puts an INTEGER in 32 bytes of zeros, and gives what follows it, or NULL if it is refused. */
static const uint8_t *read_integer(uint8_t number[32], const uint8_t *at, const uint8_t *end)
{
    const volatile uint8_t *const head = at;
    const size_t room = (size_t)(end - at);
    ls_p256_scalar scalar;
    size_t size;

    if (room < 3 || head[0] != LS_DER_INTEGER)
        return NULL;
    size = head[1];
    if (!size || size > room - 2 || head[2] & 0x80)
        return NULL;
    end = at + 2 + size;
    /* A zero may come first only where the number would otherwise be negative. */
    if (!head[2] && (!--size || !(head[3] & 0x80)))
        return NULL;
    if (size > 32)
        return NULL;
    ls_copy(number + 32 - size, end - size, size);
    return ls_p256_read_scalar(&scalar, number) ? end : NULL;
}

/* No sequence is long enough for a length of more than one byte. */
ls_status ls_p256_signature_from_der(uint8_t sig[64], const uint8_t *der, size_t length)
{
    const volatile uint8_t *const head = der;
    const uint8_t *second;
    uint8_t found[64];

    ls_erase(LS_OK, found, 64);
    if (length < 2 || head[0] != LS_DER_SEQUENCE || head[1] != length - 2 ||
        !(second = read_integer(found, der + 2, der + length)) ||
        read_integer(found + 32, second, der + length) != der + length)
        return ls_erase(LS_BAD_SIGNATURE, sig, 64);
    ls_copy(sig, found, 64);
    return LS_OK;
}
