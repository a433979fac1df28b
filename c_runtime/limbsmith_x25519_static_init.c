/* Making a static key. */
#include "limbsmith_x25519_static.h"

/* u = the base point, always with the same y. */
static void lift_base(ls_static_state *s)
{
    LS_WATCHDOG();
    ls_x25519_nine(s->w.spare.bytes);
    ls_x25519_lift(&s->w.ladder.u, s->w.spare.bytes);
}

/* One step: s->key gets f and κ/f, for the κ that has been read. */
static ls_status split(ls_static_state *s)
{
    ls_erase(LS_OK, &s->key, sizeof s->key);
    LS_TRY(ls_static_stir(s, s->key.factor));
    ls_erase(LS_OK, s->factor, 8);
    s->factor[0] = 1;
    ls_static_reblind(s->key.scalar, s->w.scalar, s->key.factor, s->factor);
    ls_erase(LS_OK, s->w.scalar, 32);
    return LS_OK;
}

#define CREATE_STEPS (2 + TIMES_K_STEPS + 4 + 3 * LS_AFFINE_STEPS + 2 * MULTIPLY_STEPS(LONG_BITS))

/* u = the public key A = kG, and x is its x. */
LS_APART static ls_status make_public(ls_static_state *s, uint8_t x[32])
{
    LS_TRY(split(s));
    LS_TRY(ls_static_blind(s, &s->key));
    lift_base(s);
    LS_TRY(ls_static_times_k(s));
    return ls_x25519_affine(&s->w, x, &s->w.ladder.u.xz);
}

/* With a random t, S is t·(−A) and R is t·G. The scalar is split again, so that one fault cannot
 * spoil both the key and A; and t is drawn twice, so that one cannot leave it known. */
LS_APART static ls_status make_key(ls_static_state *s)
{
    ls_x25519_whole *const u = &s->w.ladder.u;

    ls_x25519_read_scalar(&s->w, s->w.sk);
    LS_TRY(split(s));
    LS_TRY(ls_guard_draw(&s->w.guard, s->factor, 32));
    LS_TRY(ls_guard_draw(&s->w.guard, s->factor, 32));
    ls_x25519_read_scalar(&s->w, s->factor);
    LS_TRY(ls_x25519_check_scalar(&s->w, s->factor));
    ls_x25519_negate(&u->y, &u->y);
    LS_TRY(ls_static_multiply(s, s->w.scalar, LONG_BITS));
    LS_TRY(ls_static_store_point(s, s->key.points[S]));
    lift_base(s);
    LS_TRY(ls_static_multiply(s, s->w.scalar, LONG_BITS));
    LS_TRY(ls_static_store_point(s, s->key.points[R]));
    ls_seal(&s->key, sizeof s->key, KIND);
    return LS_OK;
}

/* An exchange with the base point must give the public key. It has a flow count of its own. */
LS_APART static ls_status try_out(ls_static_state *s, const uint8_t x[32])
{
    LS_TRY(ls_guard_transfer(s->stored, &s->key, sizeof s->key));
    LS_START_COUNT(s->w);
    ls_x25519_nine(s->factor);
    s->w.peer = s->factor;
    LS_TRY(ls_static_admit(s));
    LS_TRY(ls_static_exchange(s));
    LS_TRY(ls_guard_compare(s->w.scalar, x, 32));
    return ls_x25519_release(&s->w, STEPS);
}

ls_status ls_x25519_static_init(ls_x25519_static_key *key, uint8_t pk[32], const uint8_t sk[32],
                                ls_rng rng, void *context)
{
    struct {
        ls_static_state s;
        uint8_t x[32];
    } all;
    ls_guard *const guard = &all.s.w.guard;
    ls_status status;
    volatile ls_status verdict = LS_FAULT; /* a jump to the end may find LS_OK in a register */

    LS_ENTER(all.s.w, pk, sk, NULL, rng, context);
    all.s.stored = key;
    ls_x25519_read_scalar(&all.s.w, sk);
    LS_START_COUNT(all.s.w);
    status = make_public(&all.s, all.x);
    if (status == LS_OK)
        status = make_key(&all.s);
    status = ls_guard_finish(guard, status, CREATE_STEPS, all.s.w.out, 32);
    if (status == LS_OK)
        status = try_out(&all.s, all.x);
    if (status == LS_OK)
        status = ls_static_confirm(&all.s);
    verdict = ls_guard_finish(guard, status, STEPS + 1, all.s.w.out, 32);
    if (verdict != LS_OK)
        ls_erase(LS_OK, all.s.stored, sizeof all.s.key);
    LS_GUARD_CLEAR_UP(all);
    return verdict;
}

void ls_x25519_protected_self_test(uint8_t result[32])
{
    ls_x25519_static_key key;
    uint8_t pk[32], count = 0;

    ls_x25519_static_init(&key, pk, result, ls_guard_counting_rng, &count);
    ls_x25519_ephemeral(result, result, pk, ls_guard_counting_rng, &count);
}
