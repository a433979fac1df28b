/* P-256's keys and exchange. Every input is read before any output is written. */
#include "limbsmith_p256_multiply.h"

/* One draw in 2^32 is no secret. So many in a row come only from a broken source. */
#define MOST_DRAWS 8

typedef struct {
    ls_p256_point p;
    ls_p256_scalar k;
} multiplication;

/* A source that is stuck on a short pattern, or that writes nothing, gives equal halves. */
int ls_p256_draw(uint8_t bytes[32], ls_rng rng, void *context)
{
    ls_wipe_stack(); /* The caller's code finds no secret in a register. */
    ls_erase(LS_OK, bytes, 32);
    return rng && !rng(context, bytes, 32) && !ls_p256_is_repeated(bytes);
}

ls_status ls_p256_public_key(uint8_t pk[64], const uint8_t sk[32])
{
    multiplication work;

    if (!ls_p256_read_scalar(&work.k, sk))
        return LS_FINISH(ls_erase(LS_BAD_KEY, pk, 64), work);
    LS_P256_MULTIPLY_BASE(&work.p, &work.k);
    ls_p256_normalize(&work.p);
    ls_p256_write(pk, &work.p.xy.x);
    ls_p256_write(pk + 32, &work.p.xy.y);
    return LS_FINISH(LS_OK, work);
}

ls_status ls_p256_keypair(uint8_t pk[64], uint8_t sk[32], ls_rng rng, void *context)
{
    ls_status status = LS_BAD_KEY;

    for (unsigned draws = 0; status && draws < MOST_DRAWS && ls_p256_draw(sk, rng, context); draws++)
        status = ls_p256_public_key(pk, sk);
    ls_wipe_stack();
    return status ? ls_erase(ls_erase(LS_RNG_FAILED, sk, 32), pk, 64) : LS_OK;
}

/* The order is prime, so the product is never infinity. */
ls_status ls_p256_ecdh(uint8_t shared[32], const uint8_t sk[32], const uint8_t peer[64])
{
    multiplication work;

    if (!ls_p256_read_point(&work.p.xy, peer) || !ls_p256_read_scalar(&work.k, sk))
        return LS_FINISH(ls_erase(LS_BAD_KEY, shared, 32), work);
    ls_p256_multiply(&work.p, &work.k);
    ls_p256_normalize(&work.p);
    ls_p256_write(shared, &work.p.xy.x);
    return LS_FINISH(LS_OK, work);
}

/* The result is the s of a signature of the secret that a key shares with itself. */
void ls_p256_self_test(uint8_t result[32])
{
    uint8_t bytes[64];

    ls_p256_public_key(bytes, result);
    ls_p256_ecdh(bytes, result, bytes);
    ls_p256_sign(bytes, result, bytes);
    ls_copy(result, bytes + 32, 32);
}
