/* FourQlib's _SCA_secure functions. Their caller keeps the key whole, so it is split in each
 * call. */
#include "limbsmith_fourqlib.h"
#include "limbsmith_schnorrq_protected.h"

typedef struct {
    ls_fourq_work work;
    ls_fourq_blinded_scalar k;
    ECCRYPTO_STATUS refusal; /* what LS_BAD_KEY stands for */
} job;

typedef struct {
    ls_schnorrq_work s;
    ls_schnorrq_protected_key key;
} signing_job;

static int source(void *context, uint8_t *out, size_t length)
{
    (void)context;
    return random_bytes(out, (unsigned)length) != 1;
}

/* In this interface a failure leaves zeros. */
static ECCRYPTO_STATUS finish(ls_fourq_work *w, ls_status status, unsigned steps, uint8_t *out,
                              size_t size)
{
    if (ls_guard_finish(&w->guard, status, steps, out, size) == LS_OK)
        return ECCRYPTO_SUCCESS;
    ls_erase(status, out, size);
    return ECCRYPTO_ERROR;
}

/* `ours` and the caller's point both become its next value. */
static ls_status renew(ls_fourq_work *w, uint8_t ours[64], uint8_t blinding[64])
{
    LS_TRY(ls_fourq_blinded_update(w, ours, blinding));
    return ls_guard_transfer(blinding, ours, 64);
}

static ls_status reading(job *j, ls_status status, const uint8_t *encoded, size_t size)
{
    if (status == LS_BAD_KEY)
        j->refusal = ls_fourqlib_rejection(encoded, size);
    return status;
}

#define PRODUCT_STEPS \
    (LS_LOAD_STEPS + LS_UPDATE_STEPS + LS_SPLIT_STEPS + 1 + LS_MULTIPLY_STEPS + LS_RELEASE_STEPS)

/* The result is a point of 64 bytes, or a shared secret of 32. */
static ls_status multiply(job *j, uint8_t *out, size_t out_size, const uint8_t k[32],
                          const uint8_t *point, size_t size, uint8_t blinding[64], int cofactor)
{
    ls_fourq_work *const w = &j->work;

    LS_TRY(reading(j, ls_fourq_blinded_load(w, point, size), point, size));
    LS_TRY(reading(j, renew(w, j->k.blinding, blinding), blinding, 64));
    LS_TRY(ls_fourq_split(w, &j->k, k));
    LS_TRY(ls_fourq_check_split(w, &j->k, k));
    LS_TRY(ls_guard_draw(&w->guard, out, out_size));
    j->refusal = ECCRYPTO_ERROR_SHARED_KEY;
    if (cofactor && ls_fourq_blinded_clear_cofactor(w) != LS_OK && out_size == 32)
        return LS_BAD_KEY;
    LS_TRY(ls_fourq_blinded_multiply(w, &j->k));
    if (out_size == 64)
        ls_fourq_blinded_encode(w, out, 64);
    else
        LS_TRY(ls_fourq_blinded_agree(w, out));
    return ls_fourq_blinded_confirm(w, out, out_size);
}

static ECCRYPTO_STATUS product(uint8_t *out, size_t out_size, const uint8_t k[32],
                               const uint8_t *point, size_t size, uint8_t blinding[64],
                               int cofactor)
{
    job j;
    ls_status status;
    ECCRYPTO_STATUS verdict;

    j.refusal = ECCRYPTO_ERROR;
    ls_guard_start(&j.work.guard, source, 0);
    status = multiply(&j, out, out_size, k, point, size, blinding, cofactor);
    verdict = finish(&j.work, status, PRODUCT_STEPS + (cofactor ? LS_COFACTOR_STEPS : 0),
                     out, out_size);
    if (status == LS_BAD_KEY)
        verdict = j.refusal;
    LS_GUARD_CLEAR_UP(j);
    return verdict;
}

bool ecc_mul_SCA_secure(point_t p, point_t blinding, digit_t *k, point_t out, bool clear_cofactor)
{
    return product((uint8_t *)out, 64, (const uint8_t *)k, (const uint8_t *)p, 64,
                   (uint8_t *)blinding, clear_cofactor) == ECCRYPTO_SUCCESS;
}

ECCRYPTO_STATUS CompressedSecretAgreement_SCA_secure(const unsigned char *secret,
                                                     const unsigned char *peer,
                                                     unsigned char *shared, unsigned char *blinding)
{
    return product(shared, 32, secret, peer, 32, blinding, 1);
}

ECCRYPTO_STATUS SecretAgreement_SCA_secure(const unsigned char *secret, const unsigned char *peer,
                                           unsigned char *shared, unsigned char *blinding)
{
    return product(shared, 32, secret, peer, 64, blinding, 1);
}

/* Key generation makes a key object, of which this interface keeps only the blinding point. */
static ECCRYPTO_STATUS hand_over(ls_status status, const ls_fourq_blinded_scalar *k, uint8_t *pk,
                                 size_t size, uint8_t blinding[64])
{
    if (status == LS_OK && ls_guard_transfer(blinding, k->blinding, 64) == LS_OK)
        return ECCRYPTO_SUCCESS;
    ls_erase(status, pk, size);
    ls_erase(status, blinding, 64);
    return ECCRYPTO_ERROR;
}

/* A public key's 32 bytes become its 64. */
static ls_status decompress(uint8_t pk[64])
{
    ls_fourq_point p;

    LS_WATCHDOG();
    if (ls_fourq_decode(&p.extended, pk))
        return LS_FAULT;
    LS_WATCHDOG();
    ls_fourq_to_affine(&p.affine, &p.extended);
    ls_fourq_encode64(pk, &p.affine);
    LS_CLEAR_UP(p);
    return LS_OK;
}

static ECCRYPTO_STATUS public_key(const uint8_t secret[32], uint8_t *pk, size_t size,
                                  uint8_t blinding[64])
{
    ls_fourq_protected_key key;
    ls_status status = ls_fourq_protected_init(&key, pk, secret, source, 0);
    ECCRYPTO_STATUS verdict;

    if (status == LS_OK && size == 64)
        status = decompress(pk);
    verdict = hand_over(status, &key.scalar, pk, size, blinding);
    ls_guard_burn_deeper();
    LS_FINISH(status, key);
    return verdict;
}

ECCRYPTO_STATUS CompressedPublicKeyGeneration_SCA_secure(const unsigned char *secret,
                                                         unsigned char *pk, unsigned char *blinding)
{
    return public_key(secret, pk, 32, blinding);
}

ECCRYPTO_STATUS PublicKeyGeneration_SCA_secure(const unsigned char *secret, unsigned char *pk,
                                               unsigned char *blinding)
{
    return public_key(secret, pk, 64, blinding);
}

ECCRYPTO_STATUS SchnorrQ_KeyGeneration_SCA_secure(const unsigned char *secret, unsigned char *pk,
                                                  unsigned char *blinding)
{
    ls_schnorrq_protected_key key;
    const ls_status status = ls_schnorrq_protected_keypair(&key, pk, secret, source, 0);
    const ECCRYPTO_STATUS verdict = hand_over(status, &key.scalar, pk, 32, blinding);

    ls_guard_burn_deeper();
    LS_FINISH(status, key);
    return verdict;
}

static ECCRYPTO_STATUS erase_unless_success(ECCRYPTO_STATUS verdict, uint8_t *bytes, size_t size)
{
    if (verdict != ECCRYPTO_SUCCESS)
        ls_erase(LS_FAULT, bytes, size);
    return verdict;
}

static int draw_secret(uint8_t secret[32], uint8_t *pk, size_t size, uint8_t blinding[64])
{
    ls_erase(LS_OK, blinding, 64);
    return ls_fourqlib_draw(secret, pk, size);
}

ECCRYPTO_STATUS CompressedKeyGeneration_SCA_secure(unsigned char *secret, unsigned char *pk,
                                                   unsigned char *blinding)
{
    if (!draw_secret(secret, pk, 32, blinding))
        return ECCRYPTO_ERROR;
    return erase_unless_success(public_key(secret, pk, 32, blinding), secret, 32);
}

ECCRYPTO_STATUS KeyGeneration_SCA_secure(unsigned char *secret, unsigned char *pk,
                                         unsigned char *blinding)
{
    if (!draw_secret(secret, pk, 64, blinding))
        return ECCRYPTO_ERROR;
    return erase_unless_success(public_key(secret, pk, 64, blinding), secret, 32);
}

ECCRYPTO_STATUS SchnorrQ_FullKeyGeneration_SCA_secure(unsigned char *secret, unsigned char *pk,
                                                      unsigned char *blinding)
{
    if (!draw_secret(secret, pk, 32, blinding))
        return ECCRYPTO_ERROR;
    return erase_unless_success(SchnorrQ_KeyGeneration_SCA_secure(secret, pk, blinding),
                                secret, 32);
}

static ls_status sign(signing_job *j, uint8_t sig[64], const uint8_t seed[32], const uint8_t pk[32],
                      uint8_t blinding[64])
{
    LS_TRY(renew(&j->s.work, j->key.scalar.blinding, blinding));
    LS_TRY(ls_guard_transfer(j->key.pk, pk, 32));
    LS_TRY(ls_schnorrq_expand(&j->s, &j->key, seed));
    ls_seal(&j->key, sizeof j->key, LS_KIND_SCHNORRQ_PROTECTED);
    LS_TRY(ls_schnorrq_check_expansion(&j->s, &j->key, seed));
    LS_TRY(ls_guard_compare(j->key.pk, pk, 32));
    LS_TRY(ls_schnorrq_nonce(&j->s, &j->key, 0));
    LS_TRY(ls_schnorrq_sign_twice(&j->s, sig, &j->key));
    return ls_schnorrq_confirm(&j->s, sig);
}

ECCRYPTO_STATUS SchnorrQ_Sign_SCA_secure(const unsigned char *secret, const unsigned char *pk,
                                         const unsigned char *msg, const unsigned int length,
                                         unsigned char *sig, unsigned char *blinding)
{
    signing_job j;
    ls_status status;
    ECCRYPTO_STATUS verdict;

    LS_NOTE_MESSAGE(j.s, msg, length);
    ls_guard_start(&j.s.work.guard, source, 0);
    status = sign(&j, sig, secret, pk, blinding);
    verdict = finish(&j.s.work, status, LS_UPDATE_STEPS + LS_EXPAND_STEPS + LS_SIGN_STEPS, sig, 64);
    if (status == LS_BAD_KEY)
        verdict = ls_fourqlib_rejection(blinding, 64);
    LS_GUARD_CLEAR_UP(j);
    return verdict;
}
