/* ECDSA signing, with the nonces of RFC 6979 or with random ones.
 *
 * Each input is read once, and before any output is written. If a digest that changed during the call
 * were read twice, one nonce could sign two of them, which gives the key away.
 */
#include "limbsmith_p256_multiply.h"
#include "limbsmith_sha256.h"

/* One candidate in 2^32 is no nonce, so all of these fail once in 2^128. */
#define MOST_CANDIDATES 4

/* What a nonce is made from. It starts with the RFC's V, or else with the random bytes. */
enum { AT_MARK = 32, AT_SECRET = 33, AT_DIGEST = 65, END = 97 };

typedef struct {
    ls_p256_scalar k; /* Until the nonce is found, it holds each HMAC's inner hash. */
    union {
        struct {
            ls_sha256_block key; /* K, and then zeros */
            uint8_t seed[END];
        } nonce;
        ls_p256_point point; /* It ends where the seed's mark is, so the rest of that stays. */
    } u;
} signing;

/* `to` = the HMAC of so many bytes of the seed. It gives 0 if a user's own hash has failed. */
static int hmac(signing *work, uint8_t to[32], size_t length)
{
    ls_sha256_block *const key = &work->u.nonce.key;
    uint8_t *const hash = LS_BYTES_OF(&work->k), pad = 0x36;

    ls_sha256_toggle(key, &pad);
    if (ls_sha256_of_two(hash, LS_BYTES_OF(key), 64, work->u.nonce.seed, length))
        return 0;
    pad = 0x36 ^ 0x5c;
    ls_sha256_toggle(key, &pad);
    if (ls_sha256_of_two(hash, LS_BYTES_OF(key), 64, hash, 32))
        return 0;
    pad = 0x5c;
    ls_sha256_toggle(key, &pad);
    ls_copy(to, hash, 32);
    return 1;
}

/* Section 3.2, steps b to h. It gives 0 if it finds no nonce. */
static int derive_nonce(signing *work)
{
    uint8_t *const key = LS_BYTES_OF(&work->u.nonce.key), *const v = work->u.nonce.seed;

    ls_erase(LS_OK, key, 64);
    for (unsigned i = 0; i < 32; i++)
        ((volatile uint8_t *)v)[i] = 1;
    for (unsigned pass = 0; pass <= MOST_CANDIDATES; pass++) {
        v[AT_MARK] = pass == 1;
        if (!hmac(work, key, pass < 2 ? END : AT_SECRET) || !hmac(work, v, 32))
            break;
        if (!pass)
            continue;
        if (!hmac(work, v, 32))
            break;
        if (ls_p256_read_scalar(&work->k, v))
            return 1;
    }
    return 0;
}

/* Likewise, from the random bytes: each candidate is the hash of the seed, whose mark counts them. */
static int hash_nonce(signing *work)
{
    uint8_t *const seed = work->u.nonce.seed, *const hash = LS_BYTES_OF(&work->u.nonce.key);

    for (unsigned pass = 0; pass < MOST_CANDIDATES; pass++) {
        seed[AT_MARK] = (uint8_t)pass;
        if (ls_sha256(hash, seed, END))
            break;
        if (ls_p256_read_scalar(&work->k, hash))
            return 1;
    }
    return 0;
}

/* With no source it is deterministic. An r or an s of 0 would take 2^256 tries to meet, so either
 * is taken for a fault. */
static ls_status sign(uint8_t sig[64], const uint8_t sk[32], const uint8_t digest[32], ls_rng rng,
                      void *context)
{
    signing work;
    ls_p256_point *const p = &work.u.point;
    uint8_t *const seed = work.u.nonce.seed;
    ls_p256_scalar *const k = &work.k, *const r = LS_AS_SCALAR(&p->xy.y);
    ls_p256_scalar *const z = LS_AS_SCALAR(&p->xy.x), *const d = LS_AS_SCALAR(&p->z);

    if (rng && !ls_p256_draw(seed, rng, context))
        return LS_FINISH(ls_erase(LS_RNG_FAILED, sig, 64), work);
    if (!ls_p256_read_scalar(k, sk))
        return LS_FINISH(ls_erase(LS_BAD_KEY, sig, 64), work);
    ls_p256_reverse(seed + AT_SECRET, LS_BYTES_OF(k));
    ls_p256_read_residue(k, digest);
    ls_p256_reverse(seed + AT_DIGEST, LS_BYTES_OF(k));
    if (!(rng ? hash_nonce(&work) : derive_nonce(&work)))
        return LS_FINISH(ls_erase(LS_FAULT, sig, 64), work);
    LS_P256_MULTIPLY_BASE(p, k);
    ls_p256_residue_of_x(r, p);
    ls_p256_reverse(LS_BYTES_OF(z), seed + AT_DIGEST);
    ls_p256_reverse(LS_BYTES_OF(d), seed + AT_SECRET);
    LS_WATCHDOG();
    ls_p256_scalar_inv(k, k);
    ls_p256_respond(k, z, r, d, k);
    if (ls_p256_scalar_is_zero(r) || ls_p256_scalar_is_zero(k))
        return LS_FINISH(ls_erase(LS_FAULT, sig, 64), work);
    ls_p256_reverse(sig, LS_BYTES_OF(r));
    ls_p256_reverse(sig + 32, LS_BYTES_OF(k));
    return LS_FINISH(LS_OK, work);
}

ls_status ls_p256_sign(uint8_t sig[64], const uint8_t sk[32], const uint8_t digest[32])
{
    return sign(sig, sk, digest, NULL, NULL);
}

ls_status ls_p256_sign_random(uint8_t sig[64], const uint8_t sk[32], const uint8_t digest[32],
                              ls_rng rng, void *context)
{
    return rng ? sign(sig, sk, digest, rng, context) : ls_erase(LS_RNG_FAILED, sig, 64);
}
