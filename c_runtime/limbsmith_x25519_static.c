/* The exchange under a static key, which renews that key first. */
#include "limbsmith_x25519_static.h"

static ls_status check_point(ls_static_state *s, const ls_x25519_whole *point)
{
    if (ls_x25519_is_off_curve(point))
        return LS_FAULT;
    LS_STEP(&s->w.guard);
    return LS_OK;
}

/* A ladder that has gone astray gives a y that is off the curve. */
ls_status ls_static_multiply(ls_static_state *s, const uint8_t k[32], unsigned bits)
{
    ls_x25519_work *const w = &s->w;

    LS_TRY(LS_DRAW(LS_ADDRESS_RANDOMIZATION, &w->guard, LS_BITS_OF(w->masks), 32));
    ls_x25519_plan(w, k);
    LS_TRY(ls_x25519_climb(w, bits, 1));
    LS_TRY(ls_x25519_check_plan(w, k));
    ls_x25519_recover(&w->ladder.u, &w->ladder.u, &w->ladder.pair);
    ls_burn(); /* this may be deeper than the public function's clearing reaches */
    return check_point(s, &w->ladder.u);
}

ls_status ls_static_times_k(ls_static_state *s)
{
    uint8_t *const eight = (uint8_t *)&s->addend;

    ls_erase(LS_OK, eight, 32);
    eight[0] = 8;
    LS_TRY(ls_static_multiply(s, eight, COFACTOR_BITS));
    LS_TRY(ls_static_multiply(s, s->w.scalar, LONG_BITS));
    return ls_static_multiply(s, s->factor, SHORT_BITS);
}

ls_status ls_static_store_point(ls_static_state *s, uint8_t encoded[64])
{
    ls_x25519_work *const w = &s->w;

    LS_TRY(ls_x25519_affine(w, encoded, &w->ladder.u.xz));
    ls_x25519_encode(encoded + 32, &w->ladder.u.y, &w->spare.element);
    return LS_OK;
}

/* The old factor goes into the new, so that a fault in the draw leaves it no easier to guess. */
ls_status ls_static_stir(ls_static_state *s, uint8_t factor[8])
{
    ls_x25519_work *const w = &s->w;

    if (!LS_SCALAR_BLINDING)
        ls_erase(LS_OK, factor, 8);
    LS_TRY(LS_DRAW(LS_SCALAR_BLINDING, &w->guard, w->spare.bytes, 8));
    for (unsigned attempt = 0; ls_x25519_stir(factor, factor, w->spare.bytes); attempt++)
        LS_TRY(ls_guard_redraw(&w->guard, w->spare.bytes, 8, attempt));
    return LS_OK;
}

void ls_static_reblind(uint8_t r[32], const uint8_t x[32], const uint8_t divisor[8],
                       const uint8_t factor[8])
{
    LS_WATCHDOG();
    ls_x25519_reblind(r, x, divisor, factor);
    ls_burn();
}

/* Without this call, Clang runs out of AVR's pointer registers at -O0. */
static const ls_x25519_static_key *stored(const ls_static_state *s)
{
    return s->stored;
}

/* s->key gets c·R, c·S and a new f. It leaves c in s->factor. */
LS_APART static ls_status renew(ls_static_state *s)
{
    ls_erase(LS_OK, s->factor, 32);
    LS_TRY(ls_guard_draw(&s->w.guard, s->w.spare.bytes, 2));
    ls_x25519_small_factor(s->factor, s->w.spare.bytes);
    for (unsigned point = R; point <= S; point++) {
        ls_x25519_load_point(&s->w.ladder.u, stored(s)->points[point]);
        LS_TRY(ls_static_multiply(s, s->factor, SMALL_BITS));
        LS_TRY(ls_static_store_point(s, s->key.points[point]));
    }
    LS_TRY(ls_static_stir(s, s->key.factor));
    ls_static_reblind(s->key.scalar, stored(s)->scalar, s->key.factor, stored(s)->factor);
    ls_seal(&s->key, sizeof s->key, KIND);
    return LS_OK;
}

/* Two steps: u = R + S. */
static ls_status sum_points(ls_static_state *s, const ls_x25519_static_key *key)
{
    ls_x25519_whole *const u = &s->w.ladder.u;

    ls_x25519_load_point(u, key->points[R]);
    LS_TRY(check_point(s, u));
    ls_x25519_load_point(&s->addend, key->points[S]);
    LS_TRY(check_point(s, &s->addend));
    return ls_x25519_add(u, u, &s->addend) ? LS_FAULT : LS_OK;
}

ls_status ls_static_blind(ls_static_state *s, const ls_x25519_static_key *key)
{
    ls_erase(LS_OK, s->factor, 32);
    LS_TRY(ls_static_stir(s, s->factor));
    ls_static_reblind(s->w.scalar, key->scalar, s->factor, key->factor);
    return LS_OK;
}

/* The new points must add up to c(R + S), and both keys must give the same κ/r, which the exchange
 * then uses. This comes after the new checksum, so whatever a fault spoils in either key is
 * found by one check or another. */
LS_APART static ls_status compare_keys(ls_static_state *s)
{
    ls_x25519_work *const w = &s->w;

    LS_TRY(sum_points(s, s->stored));
    LS_TRY(ls_static_multiply(s, s->factor, SMALL_BITS));
    LS_TRY(sum_points(s, &s->key));
    if (ls_x25519_differ(&w->ladder.u.xz, &w->ladder.pair.p))
        return LS_FAULT;
    LS_TRY(ls_static_blind(s, s->stored));
    ls_static_reblind(w->spare.bytes, s->key.scalar, s->factor, s->key.factor);
    LS_TRY(ls_guard_compare(w->spare.bytes, s->w.scalar, 32));
    if (!ls_is_sealed(s->stored, sizeof s->key, KIND))
        return LS_FAULT;
    LS_STEP(&w->guard);
    return LS_OK;
}

/* A peer of small order would fail at the end too, but a fault on the way would then give a
 * multiple of R. */
LS_APART ls_status ls_static_admit(ls_static_state *s)
{
    unsigned unfit;

    for (size_t at = sizeof s->key; at;) {
        at = at > 8 ? at - 8 : 0;
        ls_guard_copy((uint8_t *)&s->key + at, (const uint8_t *)s->stored + at);
        LS_STEP(&s->w.guard);
    }
    LS_TRY(ls_guard_compare(&s->key, s->stored, sizeof s->key));
    LS_WATCHDOG();
    LS_MARK(input_begin);
    unfit = ls_x25519_lift(&s->peer, s->w.peer);
    unfit |= ls_x25519_clear_cofactor(&s->w.ladder.pair.p, &s->peer.xz);
    LS_STEP(&s->w.guard);
    LS_MARK(input_end);
    LS_TRY(ls_guard_draw(&s->w.guard, s->w.out, 32));
    LS_WATCHDOG();
    return unfit || !ls_is_sealed(&s->key, sizeof s->key, KIND) ? LS_BAD_KEY : LS_OK;
}

/* The key is renewed first, so a call that is cut short has used no mask that the next will use. */
LS_APART ls_status ls_static_exchange(ls_static_state *s)
{
    ls_x25519_work *const w = &s->w;
    ls_x25519_whole *const u = &w->ladder.u;

    LS_TRY(renew(s));
    LS_TRY(compare_keys(s));
    LS_TRY(ls_guard_finish(&w->guard, LS_OK, REFRESH_STEPS, w->spare.bytes, 32));
    LS_TRY(ls_guard_transfer(s->stored, &s->key, sizeof s->key));

    ls_x25519_load_point(u, s->key.points[R]);
    LS_MARK(input_begin);
    if (ls_x25519_add(u, u, &s->peer))
        return LS_BAD_KEY;
    LS_STEP(&w->guard);
    LS_MARK(input_end);
    LS_TRY(ls_static_times_k(s));
    ls_x25519_load_point(&s->addend, s->key.points[S]);
    if (ls_x25519_add(u, u, &s->addend))
        return LS_BAD_KEY;
    LS_TRY(check_point(s, u));
    return ls_x25519_conclude(w, &u->xz);
}

LS_APART ls_status ls_static_confirm(ls_static_state *s)
{
    return ls_x25519_confirm(&s->w, &s->w.ladder.u.xz);
}

ls_status ls_x25519_static(uint8_t shared[32], ls_x25519_static_key *key, const uint8_t peer[32],
                           ls_rng rng, void *context)
{
    ls_static_state s;
    ls_status status;

    LS_ENTER(s.w, shared, NULL, peer, rng, context);
    s.stored = key;
    LS_START_COUNT(s.w);
    status = ls_static_admit(&s);
    if (status == LS_OK)
        status = ls_static_exchange(&s);
    if (status == LS_OK)
        status = ls_x25519_release(&s.w, STEPS);
    if (status == LS_OK)
        status = ls_static_confirm(&s);
    status = ls_guard_finish(&s.w.guard, status, STEPS + 1, s.w.out, 32);
    LS_GUARD_CLEAR_UP(s);
    return status;
}
