/* Protected SchnorrQ signing.
 *
 * Signing is deterministic, so one wrong signature beside a good one gives the key away, even if it
 * verifies. So does one made under a wrong public key. Therefore each is made twice, hashes and
 * all. Verifying instead would miss a wrong nonce, and would take a time that depends on a
 * signature that may be wrong.
 */
#include "limbsmith_schnorrq_protected.h"

LS_APART ls_status ls_schnorrq_expand(ls_fourq_work *w, uint8_t digest[64],
                                      ls_schnorrq_protected_key *key, const uint8_t seed[32])
{
    LS_TRY(ls_sha512(digest, seed, 32));
    LS_TRY(ls_fourq_split(w, &key->scalar, digest));
    return ls_guard_transfer(key->prefix, digest + 32, 32);
}

LS_APART ls_status ls_schnorrq_check_expansion(ls_fourq_work *w, uint8_t digest[64],
                                               const ls_schnorrq_protected_key *key,
                                               const uint8_t seed[32])
{
    LS_TRY(ls_sha512(digest, seed, 32));
    LS_TRY(ls_guard_compare(key->prefix, digest + 32, 32));
    return ls_fourq_check_split(w, &key->scalar, digest);
}

LS_APART static ls_status check_draft(ls_schnorrq_keygen_job *m)
{
    ls_fourq_work *const w = &m->c.work;

    LS_TRY(ls_schnorrq_check_expansion(w, m->digest, &m->draft, m->c.secret));
    LS_TRY(ls_guard_compare(m->draft.pk, w->guard.result, 32));
    LS_STEP(&w->guard);
    return ls_fourq_check_points(&m->c, &m->draft.scalar);
}

LS_APART ls_status ls_schnorrq_keygen(ls_schnorrq_keygen_job *m)
{
    ls_fourq_work *const w = &m->c.work;

    LS_TRY(ls_port_read(&w->guard, LS_SECRET));
    LS_TRY(ls_schnorrq_expand(w, m->digest, &m->draft, m->c.secret));
    LS_TRY(ls_fourq_draft(&m->c, &m->draft.scalar));
    LS_TRY(ls_guard_transfer(m->draft.pk, w->guard.result, 32));
    ls_seal(&m->draft, sizeof m->draft, LS_KIND_SCHNORRQ_PROTECTED);
    return check_draft(m);
}

/* Copies the message from `at` on, as far as there is room. Gives how many bytes that is. */
LS_APART static size_t read_piece(ls_fourq_work *w, size_t at)
{
    const ls_port *const message = &w->guard.request.ports[LS_MESSAGE];
    size_t size = message->size - at;

    if (size > sizeof w->u.scratch.piece)
        size = sizeof w->u.scratch.piece;
    ls_copy(w->u.scratch.piece, LS_CALLERS(message) + at, size);
    return size;
}

/* The hash is never given the caller's pointer, through which a fault could write its state. */
LS_APART static ls_status absorb_message(ls_fourq_work *w, ls_sha512_state *state)
{
    for (size_t at = 0, size; at < w->guard.request.ports[LS_MESSAGE].size; at += size) {
        size = read_piece(w, at);
        ls_wipe_stack();
        LS_TRY(ls_sha512_update(state, w->u.scratch.piece, size));
    }
    return LS_OK;
}

/* digest = the hash of its own first `size` bytes, and then the message. */
LS_APART static ls_status hash(ls_fourq_work *w, uint8_t digest[64], size_t size)
{
    ls_sha512_state state;
    const int failed = ls_sha512_init(&state) || ls_sha512_update(&state, digest, size) ||
                       absorb_message(w, &state) || ls_sha512_final(&state, digest);

    ls_guard_wipe_deeper();
    return LS_FINISH(failed ? LS_FAULT : LS_OK, state);
}

/* s = (r - h * k1) - h * k2, for the nonce r in s->digest. */
LS_APART static ls_status sign(ls_schnorrq_signing *s, uint8_t sig[64])
{
    ls_fourq_work *const w = &s->work;
    ls_fourq_blinded_scalar *const nonce = &w->u.scratch.key.scalar;

    LS_TRY(ls_guard_transfer(s->digest, s->key.prefix, 32));
    LS_TRY(hash(w, s->digest, 32));
    LS_TRY(ls_fourq_split(w, nonce, s->digest));
    LS_TRY(ls_guard_transfer(nonce->blinding, s->key.scalar.blinding, 64));
    LS_TRY(ls_fourq_blinded_base(w, sig, 32, nonce));
    LS_TRY(ls_guard_transfer(s->challenge, sig, 32));
    LS_TRY(ls_guard_transfer(s->challenge + 32, s->key.pk, 32));
    LS_TRY(hash(w, s->challenge, 64));
    LS_WATCHDOG();
    ls_fourq_scalar_negate(s->challenge, s->challenge);
    ls_fourq_scalar_muladd(s->digest, s->challenge, s->key.scalar.shares[0], s->digest);
    ls_wipe_stack();
    ls_fourq_scalar_muladd(sig + 32, s->challenge, s->key.scalar.shares[1], s->digest);
    ls_wipe_stack();
    LS_STEP(&w->guard);
    return LS_OK;
}

/* A stray write to the key would spoil both alike, and its checksum finds that at the end. */
LS_APART ls_status ls_schnorrq_sign_twice(ls_schnorrq_signing *s)
{
    ls_guard *const guard = &s->work.guard;

    LS_TRY(sign(s, guard->result));
    ls_guard_sum_result(guard);
    LS_TRY(sign(s, s->again));
    LS_TRY(ls_guard_compare(guard->result, s->again, 64));
    LS_STEP(guard);
    return LS_OK;
}

LS_APART static void bind_keygen(ls_request *request, ls_schnorrq_keygen_job *m,
                                 const uintptr_t *args)
{
    LS_BIND_OUTPUT(request, LS_KEY, args[0], &m->draft, sizeof m->draft);
    LS_BIND_OUTPUT(request, LS_OUT, args[1], m->c.work.guard.result, 32);
    LS_BIND_PORT(request, LS_SECRET, args[2], m->c.secret, 32);
    LS_BIND_OBJECT(request, m->draft);
    ls_bind_rng(request, args + 3);
    request->flags = LS_MAKES_KEY;
    if (args[0] - args[1] == offsetof(ls_schnorrq_protected_key, pk))
        request->flags = LS_MAKES_KEY | LS_KEY_HAS_OUT;
    request->steps = LS_STEPS_OF(ls_schnorrq_keygen);
}

LS_PROTECTED(schnorrq_protected_keypair, ls_schnorrq_keygen_job, bind_keygen, ls_schnorrq_keygen,
    (ls_schnorrq_protected_key *key, uint8_t pk[32], const uint8_t seed[32],
     ls_rng rng, void *context),
    key, pk, seed, rng, context)

LS_APART static ls_status refresh_and_sign(ls_schnorrq_signing *s)
{
    LS_TRY(ls_port_read(&s->work.guard, LS_KEY));
    LS_TRY(ls_fourq_refresh(&s->work, LS_KIND_SCHNORRQ_PROTECTED, LS_STEPS_SO_FAR));
    return ls_schnorrq_sign_twice(s);
}

LS_APART static void bind_signing(ls_request *request, ls_schnorrq_signing *s,
                                  const uintptr_t *args)
{
    LS_BIND_OUTPUT(request, LS_OUT, args[0], s->work.guard.result, 64);
    LS_BIND_OUTPUT(request, LS_KEY, args[1], &s->key, sizeof s->key);
    LS_BIND_PORT(request, LS_MESSAGE, args[2], NULL, (size_t)LS_NEGATED(args[3]));
    LS_BIND_OBJECT(request, s->key);
    ls_bind_rng(request, args + 4);
    request->steps = LS_STEPS_OF(refresh_and_sign);
}

LS_PROTECTED(schnorrq_protected_sign, ls_schnorrq_signing, bind_signing, refresh_and_sign,
    (uint8_t sig[64], ls_schnorrq_protected_key *key, const uint8_t *msg, size_t length,
     ls_rng rng, void *context),
    sig, key, msg, length, rng, context)

void ls_schnorrq_protected_self_test(uint8_t result[32])
{
    ls_schnorrq_protected_key key;
    uint8_t sig[64], count = 0;

    ls_schnorrq_protected_keypair(&key, result, result, ls_guard_counting_rng, &count);
    ls_schnorrq_protected_sign(sig, &key, result, 32, ls_guard_counting_rng, &count);
    ls_copy(result, sig + 32, 32);
}
