/* ECDSA verification (FIPS 186-5). Everything here is public. */
#include "limbsmith_naf.h"
#include "limbsmith_p256.h"

/* A scalar, and a byte of zeros above it, since a NAF's scalar has a sign. */
typedef struct {
    ls_p256_scalar value;
    ls_limb above;
} multiplier;

/* The signer can choose the points, so each exception of the addition is met. */
static void add(ls_p256_point *sum, const ls_p256_affine *q)
{
    if (ls_p256_fp_is_zero(&sum->z)) {
        ls_p256_from_affine(sum, q);
        return;
    }
    ls_p256_add(sum, sum, q);
    if (ls_p256_fp_is_zero(&sum->z) && ls_p256_fp_is_zero(&sum->xy.x)) {
        ls_p256_from_affine(sum, q);
        ls_p256_double(sum, sum);
    }
}

/* p = u[0] times the base point + u[1] times p->xy. */
#if LS_P256_BASE_MULTIPLES
static void add_multiples(ls_p256_point *p, multiplier u[2])
{
    ls_p256_table table;
    ls_p256_affine *const picked = &table.twice.xy;
    ls_naf of_base, of_key;

    ls_p256_fill(&table, p);
    u[0].above = u[1].above = 0;
    ls_naf_start(&of_base, LS_BYTES_OF(&u[0]), 33, LS_P256_BASE_MULTIPLES);
    ls_naf_start(&of_key, LS_BYTES_OF(&u[1]), 33, LS_P256_MULTIPLES);
    ls_wipe(&p->z, sizeof p->z);
    for (int position = 256; position >= 0; position--) {
        LS_WATCHDOG();
        ls_p256_double(p, p);
        if (of_base.position == position) {
            ls_p256_base_multiple(picked, &of_base.digit);
            add(p, picked);
            ls_naf_next(&of_base);
        }
        if (of_key.position == position) {
            const ls_p256_affine *const multiple = &table.multiple[of_key.digit >> 1];
            const uint8_t minus = of_key.digit & 1;

            if (minus)
                ls_p256_signed(picked, multiple, &minus);
            add(p, minus ? picked : multiple);
            ls_naf_next(&of_key);
        }
    }
}
#else
static void add_multiples(ls_p256_point *p, multiplier u[2])
{
    ls_p256_affine base, key;

    ls_p256_base(&base);
    ls_copy(LS_BYTES_OF(&key), LS_BYTES_OF(&p->xy), sizeof key);
    ls_wipe(&p->z, sizeof p->z);
    for (unsigned at = 256; at--;) {
        const unsigned mask = 1u << (at & 7);

        LS_WATCHDOG();
        ls_p256_double(p, p);
        if (LS_BYTES_OF(&u[0])[at >> 3] & mask)
            add(p, &base);
        if (LS_BYTES_OF(&u[1])[at >> 3] & mask)
            add(p, &key);
    }
}
#endif

int ls_p256_differ(const uint8_t *a, const uint8_t *b, size_t size)
{
    const volatile uint8_t *const x = a, *const y = b;
    unsigned differences = 0;

    while (size--) {
        const unsigned byte = x[size];

        differences |= byte ^ y[size];
    }
    return differences != 0;
}

/* A sum at infinity gives an x of 0, which no r is. */
ls_status ls_p256_judge(uint8_t found[32], const uint8_t sig[64], const uint8_t pk[64],
                        const uint8_t digest[32])
{
    ls_p256_point p;
    multiplier u[2];
    ls_p256_scalar *const inverse = LS_AS_SCALAR(&p.z);

    if (!ls_p256_read_point(&p.xy, pk))
        return LS_BAD_KEY;
    if (!ls_p256_read_scalar(&u[1].value, sig) || !ls_p256_read_scalar(inverse, sig + 32))
        return LS_BAD_SIGNATURE;
    ls_p256_reverse(LS_BYTES_OF(&u[0]), digest);
    LS_WATCHDOG();
    ls_p256_scalar_inv(inverse, inverse);
    ls_p256_scalar_quotient(&u[0].value, &u[0].value, inverse);
    ls_p256_scalar_quotient(&u[1].value, &u[1].value, inverse);
    add_multiples(&p, u);
    ls_p256_residue_of_x(&u[0].value, &p);
    ls_p256_reverse(found, LS_BYTES_OF(&u[0]));
    return ls_p256_differ(found, sig, 32) ? LS_BAD_SIGNATURE : LS_OK;
}

ls_status ls_p256_verify(const uint8_t sig[64], const uint8_t pk[64], const uint8_t digest[32])
{
    uint8_t found[32];

    return ls_p256_judge(found, sig, pk, digest);
}

/* The result is the s of a stored signature, if that is accepted for the bytes that were in
 * `result`, and is refused for another digest. It stands for SHA-256 too. */
void ls_p256_verify_self_test(uint8_t result[32])
{
    uint8_t sig[64 + 64], digest[32];
    const uint8_t *const pk = sig + 64;

    ls_p256_known_signature(sig);
    if (ls_sha256(digest, result, 32) == LS_OK && ls_p256_verify(sig, pk, digest) == LS_OK &&
        ls_p256_verify(sig, pk, result) == LS_BAD_SIGNATURE)
        ls_copy(result, sig + 32, 32);
}
