/* Compressed keys, and the writing of a signature in DER. */
#include "limbsmith_p256.h"

ls_status ls_p256_compress(uint8_t compressed[33], const uint8_t pk[64])
{
    const uint8_t form = (uint8_t)(2 | (pk[63] & 1));
    ls_p256_affine q;

    if (!ls_p256_read_point(&q, pk))
        return ls_erase(LS_BAD_KEY, compressed, 33);
    ls_p256_write(compressed + 1, &q.x);
    compressed[0] = form;
    return LS_OK;
}

ls_status ls_p256_decompress(uint8_t pk[64], const uint8_t compressed[33])
{
    const unsigned form = compressed[0];
    ls_p256_affine q;
    ls_p256_fp y;

    if (form >> 1 != 1 || !ls_p256_read_coordinate(&q.x, compressed + 1))
        return ls_erase(LS_BAD_KEY, pk, 64);
    LS_WATCHDOG();
    ls_p256_fp_right_side(&q.y, &q.x);
    ls_p256_fp_root(&q.y, &q.y);
    if (!ls_p256_is_on_curve(&q))
        return ls_erase(LS_BAD_KEY, pk, 64);
    ls_p256_fp_leave(&y, &q.y);
    if ((*LS_BYTES_OF(&y) ^ form) & 1) /* No point has y = 0, so its negative has the other parity. */
        ls_p256_fp_negate(&q.y, &q.y);
    ls_p256_write(pk, &q.x);
    ls_p256_write(pk + 32, &q.y);
    return LS_OK;
}

ls_status ls_p256_signature_to_der(uint8_t der[72], const uint8_t sig[64])
{
    uint8_t made[72];
    volatile uint8_t *at = made + 2;

    ls_erase(LS_OK, made, 72);
    for (const uint8_t *number = sig; number != sig + 64;) {
        const uint8_t *const end = number + 32;
        ls_p256_scalar scalar;
        unsigned padding;

        if (!ls_p256_read_scalar(&scalar, number))
            return ls_erase(LS_BAD_SIGNATURE, der, 72);
        while (number != end - 1 && !*number)
            number++;
        padding = *number >> 7;
        at[0] = LS_DER_INTEGER;
        at[1] = (uint8_t)((unsigned)(end - number) + padding);
        for (at += 2 + padding; number != end;)
            *at++ = *number++;
    }
    made[0] = LS_DER_SEQUENCE;
    made[1] = (uint8_t)(at - made - 2);
    ls_copy(der, made, 72);
    return LS_OK;
}
