/* Protected SchnorrQ signing.
 *
 * Signing is deterministic, so one wrong signature beside a good one gives the key away, even if it
 * verifies. So does one made under a wrong public key. Therefore each is made twice, hashes and
 * all. Verifying instead would miss a wrong nonce, and would take a time that depends on a
 * signature that may be wrong.
 */
#include "limbsmith_schnorrq_protected.h"

LS_APART ls_status ls_schnorrq_expand(ls_schnorrq_work *s, ls_schnorrq_protected_key *key,
                                      const uint8_t seed[32])
{
    LS_TRY(ls_sha512(s->digest, seed, 32));
    LS_TRY(ls_fourq_split(&s->work, &key->scalar, s->digest));
    return ls_guard_transfer(key->prefix, s->digest + 32, 32);
}

LS_APART ls_status ls_schnorrq_check_expansion(ls_schnorrq_work *s,
                                               const ls_schnorrq_protected_key *key,
                                               const uint8_t seed[32])
{
    LS_TRY(ls_sha512(s->challenge, seed, 32));
    LS_TRY(ls_guard_compare(key->prefix, s->challenge + 32, 32));
    return ls_fourq_check_split(&s->work, &key->scalar, s->challenge);
}

LS_APART ls_status ls_schnorrq_nonce(ls_schnorrq_work *s, const ls_schnorrq_protected_key *key,
                                     unsigned pass)
{
    return ls_sha512_of_two(s->digest, key->prefix, 32, s->msg[pass], s->length[pass]);
}

/* s = (r - h * k1) - h * k2, for the nonce r in s->digest. */
LS_APART static ls_status sign(ls_schnorrq_work *s, const ls_schnorrq_protected_key *key,
                               unsigned pass)
{
    uint8_t *const sig = s->made[pass];
    ls_fourq_blinded_scalar *const nonce = &s->work.u.scratch.key.scalar;

    LS_TRY(ls_fourq_split(&s->work, nonce, s->digest));
    LS_TRY(ls_guard_transfer(nonce->blinding, key->scalar.blinding, 64));
    LS_TRY(ls_fourq_blinded_base(&s->work, sig, 32, nonce));
    LS_TRY(ls_challenge(s->challenge, sig, key->pk, s->msg[pass], s->length[pass]));
    LS_WATCHDOG();
    ls_fourq_scalar_negate(s->challenge, s->challenge);
    ls_fourq_scalar_muladd(s->digest, s->challenge, key->scalar.shares[0], s->digest);
    ls_burn();
    ls_fourq_scalar_muladd(sig + 32, s->challenge, key->scalar.shares[1], s->digest);
    ls_guard_burn_deeper(); /* from here too, as this frame is large if the hashes are inlined */
    ls_burn();
    LS_STEP(&s->work.guard);
    return LS_OK;
}

LS_APART ls_status ls_schnorrq_sign_twice(ls_schnorrq_work *s, uint8_t sig[64],
                                          const ls_schnorrq_protected_key *key)
{
    LS_TRY(ls_guard_draw(&s->work.guard, sig, 64));
    LS_TRY(sign(s, key, 0));
    LS_TRY(ls_schnorrq_nonce(s, key, 1));
    LS_TRY(sign(s, key, 1));
    LS_TRY(ls_guard_compare(s->made[0], s->made[1], 64));
    /* A stray write to the key would have spoilt both alike. */
    if (!ls_is_sealed(key, sizeof *key, LS_KIND_SCHNORRQ_PROTECTED))
        return LS_FAULT;
    LS_STEP(&s->work.guard);
    return ls_guard_transfer(sig, s->made[0], 64);
}

LS_APART ls_status ls_schnorrq_confirm(ls_schnorrq_work *s, const uint8_t sig[64])
{
    LS_TRY(ls_guard_compare(sig, s->made[1], 64));
    LS_STEP(&s->work.guard);
    return LS_OK;
}

typedef struct {
    ls_schnorrq_work s;
    ls_fourq_creation creation;
    ls_schnorrq_protected_key draft;
} job;

static ls_status create(job *j)
{
    ls_schnorrq_protected_key *const draft = &j->draft;

    /* The seed is copied first, so a stray write over it fails the check. */
    LS_TRY(ls_guard_transfer(draft->prefix, j->creation.secret[0], 32));
    LS_TRY(ls_schnorrq_expand(&j->s, draft, draft->prefix));
    LS_TRY(ls_fourq_draft(&j->s.work, &j->creation, &draft->scalar));
    LS_TRY(ls_guard_transfer(draft->pk, j->creation.encoded, 32));
    ls_seal(draft, sizeof *draft, LS_KIND_SCHNORRQ_PROTECTED);
    LS_TRY(ls_schnorrq_check_expansion(&j->s, draft, j->creation.secret[1]));
    LS_TRY(ls_guard_compare(draft->pk, j->creation.encoded, 32));
    return ls_fourq_issue(&j->s.work, &j->creation, &draft->scalar);
}

ls_status ls_schnorrq_protected_keypair(ls_schnorrq_protected_key *key, uint8_t pk[32],
                                        const uint8_t seed[32], ls_rng rng, void *context)
{
    job j;
    ls_status status;

    LS_BEGIN_CREATION(j.creation, j.draft, key, pk, seed);
    ls_guard_start(&j.s.work.guard, rng, context);
    if ((status = create(&j)) == LS_OK)
        status = ls_fourq_confirm_issue(&j.s.work, &j.creation, key, sizeof *key, pk);
    status = ls_fourq_finish_creation(&j.s.work, &j.creation, status,
                                      LS_EXPAND_STEPS + LS_CREATION_STEPS);
    LS_GUARD_CLEAR_UP(j);
    return status;
}

static ls_status refresh_and_sign(ls_schnorrq_work *s, uint8_t sig[64],
                                  ls_schnorrq_protected_key *key)
{
    LS_TRY(ls_schnorrq_nonce(s, key, 0)); /* first, so a stray write over the message is noticed */
    LS_TRY(ls_fourq_refresh(&s->work, key, sizeof *key, LS_KIND_SCHNORRQ_PROTECTED));
    LS_TRY(ls_schnorrq_sign_twice(s, sig, key));
    return ls_schnorrq_confirm(s, sig);
}

ls_status ls_schnorrq_protected_sign(uint8_t sig[64], ls_schnorrq_protected_key *key,
                                     const uint8_t *msg, size_t length, ls_rng rng, void *context)
{
    ls_schnorrq_work s;
    ls_status status;

    LS_NOTE_MESSAGE(s, msg, length);
    ls_guard_start(&s.work.guard, rng, context);
    status = refresh_and_sign(&s, sig, key);
    status = ls_guard_finish(&s.work.guard, status, LS_REFRESH_STEPS + LS_SIGN_STEPS, sig, 64);
    LS_GUARD_CLEAR_UP(s);
    return status;
}

void ls_schnorrq_protected_self_test(uint8_t result[32])
{
    ls_schnorrq_protected_key key;
    uint8_t sig[64], count = 0;

    ls_schnorrq_protected_keypair(&key, result, result, ls_guard_counting_rng, &count);
    ls_schnorrq_protected_sign(sig, &key, result, 32, ls_guard_counting_rng, &count);
    ls_copy(result, sig + 32, 32);
}
