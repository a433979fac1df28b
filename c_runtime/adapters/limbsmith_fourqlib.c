#include "limbsmith_fourqlib.h"

/* Under link-time optimisation GCC would inline a weak function, even one that the user replaces. */
#define REPLACEABLE __attribute__((weak, used, noinline))

REPLACEABLE int random_bytes(unsigned char *out, unsigned int length)
{
    (void)out, (void)length;
    return 0;
}

REPLACEABLE int crypto_sha512(const unsigned char *in, unsigned long long length, unsigned char *out)
{
    if (length > (size_t)-1)
        return ls_erase(LS_FAULT, out, 64) != LS_OK;
    return ls_sha512(out, in, (size_t)length) != LS_OK;
}

/* A part that is 2^127 - 1 or more is an invalid parameter. A kernel compares them, since a damaged
 * blinding point is still secret. */
ECCRYPTO_STATUS ls_fourqlib_rejection(const uint8_t *encoded, size_t size)
{
    uint8_t part[16];
    unsigned reduced = 1;

    for (size_t at = 0; at < size; at += 16) {
        ls_copy(part, encoded + at, 16);
        if (size == 32 && at)
            part[15] &= 0x7F; /* a public key's sign */
        reduced &= ls_fourq_part_is_reduced(part);
    }
    LS_FINISH(LS_OK, part);
    return reduced ? ECCRYPTO_ERROR : ECCRYPTO_ERROR_INVALID_PARAMETER;
}

/* Draws a secret key, or zeroes both keys. Its two halves are equal if the source writes nothing, or
 * is stuck on a byte or a word. */
static ECCRYPTO_STATUS draw(uint8_t secret[32], uint8_t *pk, size_t size)
{
    if (ls_overlap(secret, 32, pk, size))
        return ECCRYPTO_ERROR_INVALID_PARAMETER;
    ls_erase(LS_OK, secret, 32);
    if (random_bytes(secret, 32) == 1 && !ls_fourq_same(secret, secret + 16, 16))
        return ECCRYPTO_SUCCESS;
    ls_erase(LS_OK, secret, 32);
    ls_erase(LS_OK, pk, size);
    return ECCRYPTO_ERROR;
}

static ECCRYPTO_STATUS status_of(ls_status status)
{
    return status == LS_OK ? ECCRYPTO_SUCCESS : ECCRYPTO_ERROR;
}

void eccset(point_t out)
{
    uint8_t *const bytes = (uint8_t *)out;

    ls_erase(LS_OK, bytes, 32);
    bytes[0] = 1;
    ls_fourq_mul_base(bytes, bytes);
}

/* Inlined, its point would be on the stack under ls_fourq_mul as well. */
__attribute__((noinline)) static bool cleared_product(uint8_t out[64], const uint8_t k[32],
                                                      const uint8_t encoded[64])
{
    ls_fourq_point p;

    if (ls_fourq_decode64(&p.extended, encoded))
        return LS_FINISH(ls_erase(LS_BAD_KEY, out, 64), p) == LS_OK;
    ls_fourq_variable_base(&p, k, LS_FOURQ_CLEARED);
    ls_fourq_encode64(out, &p.affine);
    LS_CLEAR_UP(p);
    return true;
}

bool ecc_mul(point_t p, digit_t *k, point_t out, bool clear_cofactor)
{
    if (clear_cofactor)
        return cleared_product((uint8_t *)out, (const uint8_t *)k, (const uint8_t *)p);
    return ls_fourq_mul((uint8_t *)out, (const uint8_t *)k, (const uint8_t *)p) == LS_OK;
}

bool ecc_mul_fixed(digit_t *k, point_t out)
{
    return ls_fourq_mul_base((uint8_t *)out, (const uint8_t *)k) == LS_OK;
}

/* Negating twice leaves a scalar below the order. */
static void reduce(uint8_t reduced[32], const digit_t *k)
{
    ls_fourq_scalar_negate(reduced, (const uint8_t *)k);
    ls_fourq_scalar_negate(reduced, reduced);
}

/* Inlined, its frame would be on the stack under the test of the point as well. */
__attribute__((noinline)) static bool double_product(uint8_t out[64], const digit_t *k,
                                                     const uint8_t q[64], const digit_t *l)
{
    ls_fourq_point point;
    uint8_t scalars[64];

    ls_fourq_decode64(&point.extended, q);
    reduce(scalars, k);
    reduce(scalars + 32, l);
    ls_fourq_double_base(&point, scalars, scalars + 32);
    ls_fourq_encode64(out, &point.affine);
    return true;
}

bool ecc_mul_double(digit_t *k, point_t q, digit_t *l, point_t out)
{
    if (!ls_fourq_in_subgroup((const uint8_t *)q))
        return ls_erase(LS_BAD_KEY, out, 64) == LS_OK;
    return double_product((uint8_t *)out, k, (const uint8_t *)q, l);
}

ECCRYPTO_STATUS CompressedPublicKeyGeneration(const unsigned char *secret, unsigned char *pk)
{
    return status_of(ls_fourq_public_key(pk, secret));
}

ECCRYPTO_STATUS PublicKeyGeneration(const unsigned char *secret, unsigned char *pk)
{
    return status_of(ls_fourq_public_key64(pk, secret));
}

ECCRYPTO_STATUS SchnorrQ_KeyGeneration(const unsigned char *secret, unsigned char *pk)
{
    uint8_t digest[64];

    if (ls_sha512(digest, secret, 32))
        return status_of(ls_erase(LS_FAULT, pk, 32));
    ls_schnorrq_commit(pk, digest);
    return status_of(LS_FINISH(LS_OK, digest));
}

ECCRYPTO_STATUS CompressedKeyGeneration(unsigned char *secret, unsigned char *pk)
{
    const ECCRYPTO_STATUS drawn = draw(secret, pk, 32);

    return drawn == ECCRYPTO_SUCCESS ? CompressedPublicKeyGeneration(secret, pk) : drawn;
}

ECCRYPTO_STATUS KeyGeneration(unsigned char *secret, unsigned char *pk)
{
    const ECCRYPTO_STATUS drawn = draw(secret, pk, 64);

    return drawn == ECCRYPTO_SUCCESS ? PublicKeyGeneration(secret, pk) : drawn;
}

ECCRYPTO_STATUS SchnorrQ_FullKeyGeneration(unsigned char *secret, unsigned char *pk)
{
    const ECCRYPTO_STATUS drawn = draw(secret, pk, 32);

    if (drawn != ECCRYPTO_SUCCESS || SchnorrQ_KeyGeneration(secret, pk) == ECCRYPTO_SUCCESS)
        return drawn;
    return status_of(ls_erase(LS_FAULT, secret, 32));
}

static ECCRYPTO_STATUS agree(const uint8_t *secret, const uint8_t *peer, size_t size,
                             uint8_t *shared)
{
    ls_fourq_point p;

    if (size == 32 ? ls_fourq_decode(&p.extended, peer) : ls_fourq_decode64(&p.extended, peer)) {
        const ECCRYPTO_STATUS why = ls_fourqlib_rejection(peer, size);

        ls_erase(LS_BAD_KEY, shared, 32);
        return why;
    }
    return ls_fourq_agree(shared, secret, &p) ? ECCRYPTO_ERROR_SHARED_KEY : ECCRYPTO_SUCCESS;
}

ECCRYPTO_STATUS CompressedSecretAgreement(const unsigned char *secret, const unsigned char *peer,
                                          unsigned char *shared)
{
    return agree(secret, peer, 32, shared);
}

ECCRYPTO_STATUS SecretAgreement(const unsigned char *secret, const unsigned char *peer,
                                unsigned char *shared)
{
    return agree(secret, peer, 64, shared);
}

ECCRYPTO_STATUS SchnorrQ_Sign(const unsigned char *secret, const unsigned char *pk,
                              const unsigned char *msg, const unsigned int length,
                              unsigned char *sig)
{
    struct {
        uint8_t digest[64], pk[32];
    } own;
    ls_status status;

    if (ls_sha512(own.digest, secret, 32))
        return status_of(ls_erase(LS_FAULT, sig, 64));
    ls_schnorrq_commit(own.pk, own.digest);
    if (ls_fourq_same(own.pk, pk, 32))
        status = ls_schnorrq_sign_with(sig, own.digest, own.pk, msg, length);
    else
        status = ls_erase(LS_BAD_KEY, sig, 64);
    return status_of(LS_FINISH(status, own));
}

ECCRYPTO_STATUS SchnorrQ_Verify(const unsigned char *pk, const unsigned char *msg,
                                const unsigned int length, const unsigned char *sig,
                                unsigned int *valid)
{
    uint8_t challenge[64];
    ls_schnorrq_verdict verdict;

    *valid = 0;
    if (ls_schnorrq_is_malformed(sig)) /* FourQlib reports this before a bad key */
        return ECCRYPTO_ERROR_INVALID_PARAMETER;
    if (ls_challenge(challenge, sig, pk, msg, length))
        return ECCRYPTO_ERROR;
    verdict = ls_schnorrq_judge(challenge, sig, pk);
    *valid = verdict == LS_VALID;
    if (verdict == LS_NOT_A_POINT)
        return ls_fourqlib_rejection(pk, 32);
    return verdict <= LS_WRONG ? ECCRYPTO_SUCCESS : ECCRYPTO_ERROR_INVALID_PARAMETER;
}
