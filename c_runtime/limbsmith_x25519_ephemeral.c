/* Protected X25519 for a key that is used once. The clamped scalar is 8κ: the peer's point is
 * doubled three times, and then multiplied by κ. */
#include "limbsmith_x25519_protected.h"

#define BITS 252 /* of κ */
#define STEPS (2 + LS_AFFINE_STEPS + LS_CLIMB_STEPS(BITS, 0) + 2 + LS_CONCLUDE_STEPS)

/* Two steps. It checks the scalar, reads the peer's key, and fills the output with random bytes. */
LS_APART static ls_status admit(ls_x25519_work *w)
{
    LS_TRY(ls_x25519_check_scalar(w, w->sk));
    ls_wipe(&w->masks, sizeof w->masks);
    ls_x25519_plan(w, w->scalar);
    LS_MARK(input_begin);
    ls_x25519_load(&w->ladder.pair.p, w->peer);
    return ls_guard_draw(&w->guard, w->out, 32);
}

/* Two steps. */
LS_APART static ls_status check_ladder(ls_x25519_work *w)
{
    LS_TRY(ls_x25519_check_plan(w, w->scalar));
    if (ls_x25519_is_astray(&w->ladder))
        return LS_FAULT;
    LS_STEP(&w->guard);
    return LS_OK;
}

LS_APART static ls_status exchange(ls_x25519_work *w)
{
    ls_x25519_point *const p = &w->ladder.pair.p;
    uint8_t *const x = (uint8_t *)&w->ladder.u.y;

    if (ls_x25519_clear_cofactor(p, p))
        return LS_BAD_KEY;
    LS_TRY(ls_x25519_affine(w, x, p));
    ls_x25519_load(&w->ladder.u.xz, x);
    LS_MARK(input_end);
    LS_TRY(ls_x25519_climb(w, BITS, 0));
    LS_TRY(check_ladder(w));
    LS_TRY(ls_x25519_conclude(w, p));
    return ls_x25519_release(w, STEPS);
}

LS_APART static ls_status confirm(ls_x25519_work *w)
{
    return ls_x25519_confirm(w, &w->ladder.pair.p);
}

/* The flow check stays with the public function, so that it is made even if this is skipped. */
static ls_status run(ls_x25519_work *w)
{
    LS_TRY(admit(w));
    LS_TRY(exchange(w));
    return confirm(w);
}

ls_status ls_x25519_ephemeral(uint8_t shared[32], const uint8_t sk[32], const uint8_t peer[32],
                              ls_rng rng, void *context)
{
    ls_x25519_work w;
    ls_status status;

    LS_ENTER(w, shared, sk, peer, rng, context);
    ls_x25519_read_scalar(&w, sk);
    LS_START_COUNT(w);
    status = run(&w);
    status = ls_guard_finish(&w.guard, status, STEPS + 1, w.out, 32);
    LS_GUARD_CLEAR_UP(w);
    return status;
}

/* The scalar is read before the base point is written, so a stray write over it fails the check. */
ls_status ls_x25519_ephemeral_public_key(uint8_t pk[32], const uint8_t sk[32], ls_rng rng,
                                         void *context)
{
    ls_x25519_work w;
    uint8_t *const base = (uint8_t *)&w.ladder.u.y;
    ls_status status;

    LS_ENTER(w, pk, sk, base, rng, context);
    ls_x25519_read_scalar(&w, sk);
    ls_x25519_nine(base);
    LS_START_COUNT(w);
    status = run(&w);
    status = ls_guard_finish(&w.guard, status, STEPS + 1, w.out, 32);
    LS_GUARD_CLEAR_UP(w);
    return status;
}
