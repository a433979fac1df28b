/* Algorithm 2 of Liu, Longa, Pereira, Reparaz and Seo (CHES 2017), for a scalar in two shares. */
#include "limbsmith_fourq_blinded.h"

LS_APART static ls_status redraw_factor(ls_fourq_work *w)
{
    unsigned attempt = 0;

    do
        LS_TRY(ls_guard_redraw(&w->guard, (uint8_t *)&w->rho, sizeof w->rho, attempt++));
    while (ls_fourq_factor(&w->rho, &w->rho));
    return LS_OK;
}

/* rho = a random element that is not zero. */
static ls_status draw_factor(ls_fourq_work *w)
{
    LS_TRY(LS_DRAW(LS_PROJECTIVE_RANDOMIZATION, &w->guard, (uint8_t *)&w->rho, sizeof w->rho));
    return ls_fourq_factor(&w->rho, &w->rho) ? redraw_factor(w) : LS_OK;
}

static ls_status load(ls_fourq_work *w, ls_fourq_scalable *p, const uint8_t *encoded, size_t size)
{
    LS_WATCHDOG();
    if (size == 32 ? ls_fourq_decode(&p->extended, encoded)
                   : ls_fourq_decode64(&p->extended, encoded))
        return LS_BAD_KEY;
    LS_WATCHDOG();
    LS_TRY(draw_factor(w));
    ls_fourq_scale_extended(&p->extended, &p->extended, &w->rho);
    return LS_OK;
}

ls_status ls_fourq_blinded_load(ls_fourq_work *w, const uint8_t *encoded, size_t size)
{
    const ls_status status = load(w, &w->p, encoded, size);

    ls_wipe_stack(); /* or the next values would replace the point's in the registers */
    return status;
}

/* p = -p if the coin is odd. */
static void negate(ls_fourq_extended *p, const uint8_t *coin)
{
    ls_fourq_negate_if(&p->x, &p->x, coin);
    ls_fourq_negate_if(&p->ta, &p->ta, coin);
}

/* p becomes affine. Its encoding must decode again, so it is on the curve. */
static ls_status store(ls_fourq_work *w, uint8_t encoded[64], ls_fourq_scalable *p)
{
    LS_WATCHDOG();
    ls_fourq_to_affine(&p->affine, &p->extended);
    LS_WATCHDOG();
    ls_fourq_encode64(encoded, &p->affine);
    if (ls_fourq_decode64(&w->spare.extended, encoded))
        return LS_FAULT;
    LS_STEP(&w->guard);
    return LS_OK;
}

/* b = 3b, or minus that if the coin that has been drawn is odd. */
static void triple(ls_fourq_work *w, ls_fourq_extended *b)
{
    ls_fourq_cached *const once = &w->u.table[15].cached;

    if (LS_POINT_BLINDING) {
        ls_fourq_cache(once, b);
        ls_fourq_double(b, b);
        ls_fourq_add(b, b, once);
        negate(b, w->drawn);
    }
}

ls_status ls_fourq_blinded_update(ls_fourq_work *w, uint8_t next[64], const uint8_t blinding[64])
{
    LS_TRY(load(w, &w->spare, blinding, 64));
    LS_TRY(LS_DRAW(LS_POINT_BLINDING, &w->guard, w->drawn, 1));
    triple(w, &w->spare.extended);
    return store(w, next, &w->spare);
}

/* A stale pointer could have made the new point from the peer's, which is known. */
LS_APART ls_status ls_fourq_check_update(ls_fourq_work *w, const uint8_t next[64],
                                         const uint8_t blinding[64])
{
    ls_fourq_extended *const b = &w->u.scratch.expected.extended;
    ls_fourq_cached *const found = &w->u.table[14].cached;
    const uint8_t odd = 1;

    LS_WATCHDOG();
    if (ls_fourq_decode64(b, next))
        return LS_FAULT;
    negate(b, &odd);
    ls_fourq_cache(found, b);
    if (ls_fourq_decode64(b, blinding))
        return LS_FAULT;
    triple(w, b);
    ls_fourq_add(b, b, found);
    if (!ls_fourq_is_zero(&b->x))
        return LS_FAULT;
    LS_STEP(&w->guard);
    return LS_OK;
}

/* The lattice vector goes in before the second share. Without it the two decompositions would add
 * up to one of a few values for each key. */
LS_APART static void recode(ls_fourq_work *w, uint8_t *digits, const ls_fourq_blinded_scalar *k)
{
    ls_limb *const parts = w->u.scratch.parts, *const masked = w->u.scratch.masked;

    LS_WATCHDOG();
    ls_fourq_decompose(parts, k->shares[0]);
    ls_fourq_mask_parts(masked, parts, w->drawn);
    LS_CLEAR_UP(w->u.scratch.parts);
    ls_fourq_decompose(parts, k->shares[1]);
    ls_fourq_join_parts(digits, masked, parts);
    ls_wipe(masked, sizeof w->u.scratch.masked);
    LS_CLEAR_UP(w->u.scratch.parts);
}

static void double_times(ls_fourq_work *w, ls_fourq_extended *p, unsigned times)
{
    LS_WATCHDOG();
    while (times--) {
        LS_TIMES(times);
        ls_fourq_double(p, p);
        LS_STEP(&w->guard);
    }
}

/* 392 = ((2 + 1) * 16 + 1) * 8. */
ls_status ls_fourq_blinded_clear_cofactor(ls_fourq_work *w)
{
    ls_fourq_extended *const p = &w->p.extended;

    ls_fourq_cache(&w->spare.cached, p);
    double_times(w, p, 1);
    ls_fourq_add(p, p, &w->spare.cached);
    double_times(w, p, 4);
    ls_fourq_add(p, p, &w->spare.cached);
    double_times(w, p, 3);
    return ls_fourq_is_zero(&p->x) ? LS_BAD_KEY : LS_OK;
}

/* If its order divides 56, then -28 = (1 - 8) * 4 times it has x = 0. */
LS_APART unsigned ls_fourq_blinded_is_small(ls_fourq_work *w, const uint8_t encoded[64])
{
    ls_fourq_extended *const q = &w->u.scratch.expected.extended;
    ls_fourq_cached *const once = &w->u.table[15].cached;
    const uint8_t odd = 1;

    ls_fourq_decode64(q, encoded);
    ls_fourq_cache(once, q);
    double_times(w, q, 3);
    negate(q, &odd);
    ls_fourq_add(q, q, once);
    double_times(w, q, 2);
    return ls_fourq_is_zero(&q->x);
}

/* `count` entries from `to` on are p plus those from `from` on. */
static void extend(ls_fourq_work *w, unsigned to, unsigned from, unsigned count)
{
    while (count--) {
        LS_TIMES(count);
        LS_WATCHDOG();
        ls_fourq_add(&w->spare.extended, &w->p.extended, &w->u.table[from++].cached);
        ls_fourq_cache(&w->u.table[to++].cached, &w->spare.extended);
        LS_STEP(&w->guard);
    }
}

/* Entry u is entry 0, plus p if bit 0 of u is set, phi(p) for bit 1, psi(p) for bit 2 and
 * psi(phi(p)) for bit 3. */
static void build_table(ls_fourq_work *w)
{
    ls_fourq_extended *const p = &w->p.extended;
    ls_fourq_projective *const tau_p = &w->u.table[15].isogenous;
    ls_fourq_projective *const mapped = &w->u.table[14].isogenous;
    ls_fourq_projective *const tau_phi_p = &w->u.table[13].isogenous;

    extend(w, 1, 0, 1);
    ls_fourq_tau(tau_p, p);

    LS_WATCHDOG();
    ls_fourq_phi_hat(mapped, tau_p);
    ls_fourq_tau_dual(p, mapped);
    extend(w, 2, 0, 2);

    ls_fourq_tau(tau_phi_p, p);
    ls_fourq_psi_hat(mapped, tau_phi_p);
    ls_fourq_tau_dual(p, mapped);
    extend(w, 8, 0, 4);

    ls_fourq_psi_hat(mapped, tau_p);
    ls_fourq_tau_dual(p, mapped);
    extend(w, 4, 0, 4);
    extend(w, 12, 8, 4);
}

/* p = 2p + table[digit], and the digit is erased. It works out its own pointers, as one that the
 * loop kept could spoil every column alike. */
LS_APART static ls_status add_column(ls_fourq_work *w, uint8_t *digit)
{
    ls_fourq_cached *const entry = &w->spare.cached;

#if LS_PROJECTIVE_RANDOMIZATION
    LS_TRY(LS_DRAW_MORE(&w->guard, (uint8_t *)&w->rho, sizeof w->rho));
    if (ls_fourq_factor(&w->rho, &w->rho))
        LS_TRY(redraw_factor(w));
#else
    LS_TRY(draw_factor(w));
#endif
    ls_fourq_double(&w->p.extended, &w->p.extended);
#if LS_FOURQ_RANDOMIZE_TABLE
    for (unsigned u = 0; u < LS_FOURQ_BLINDED_ENTRIES; u++)
        ls_fourq_scale(&w->u.table[u].cached, &w->u.table[u].cached, &w->rho);
    ls_fourq_select(entry, &w->u.table[0].cached, digit);
#else
    ls_fourq_select(entry, &w->u.table[0].cached, digit);
    ls_fourq_scale(entry, entry, &w->rho);
#endif
    *digit = 0;
    ls_fourq_add(&w->p.extended, &w->p.extended, entry);
    return LS_OK;
}

/* Digits that are left show that the loop has read others, which might be known. */
LS_APART static ls_status check_digits_spent(const ls_fourq_work *w)
{
    return ls_guard_compare(w->digits, w->digits + 1, sizeof w->digits - 1);
}

ls_status ls_fourq_blinded_multiply(ls_fourq_work *w, const ls_fourq_blinded_scalar *k)
{
    ls_fourq_cached *const minus_b = &w->u.table[0].cached;
    const uint8_t odd = 1;

    /* A fault here could leave a scalar that is short enough to guess, so it is done twice. */
    LS_TRY(LS_DRAW(LS_SCALAR_RANDOMIZATION, &w->guard, w->drawn, 8));
    recode(w, w->digits, k);
    recode(w, w->u.scratch.digits, k);
    LS_TRY(ls_guard_compare(w->digits, w->u.scratch.digits, sizeof w->digits));
    LS_STEP(&w->guard);

    LS_TRY(load(w, &w->spare, k->blinding, 64));
    negate(&w->spare.extended, &odd);
    ls_fourq_cache(minus_b, &w->spare.extended);
    LS_STEP(&w->guard);
    build_table(w);

    /* The sum starts as B. Since every entry holds -B, and 2B - B = B, it keeps that excess. */
    ls_fourq_uncache(&w->p.projective, minus_b);
    ls_fourq_negate_if(&w->p.projective.x, &w->p.projective.x, &odd);
    for (unsigned column = LS_FOURQ_COLUMNS; column--;) {
        LS_TIMES(LS_FOURQ_COLUMNS);
        LS_WATCHDOG();
        LS_TRY(add_column(w, &w->digits[column]));
    }
    LS_TRY(check_digits_spent(w));
    ls_fourq_add(&w->p.extended, &w->p.extended, minus_b);
    return store(w, w->u.scratch.bytes, &w->p);
}

LS_APART void ls_fourq_blinded_encode(ls_fourq_work *w, uint8_t *encoded, size_t size)
{
    if (size == 32) {
        ls_fourq_encode(encoded, &w->p.affine);
        ls_fourq_encode(w->u.scratch.bytes, &w->spare.affine);
    } else {
        ls_fourq_encode64(encoded, &w->p.affine);
    }
}

LS_APART ls_status ls_fourq_blinded_confirm(ls_fourq_work *w, const uint8_t *encoded, size_t size)
{
    LS_TRY(ls_guard_compare(encoded, w->u.scratch.bytes, size));
    LS_STEP(&w->guard);
    return LS_OK;
}

LS_APART static ls_status take_y(ls_fourq_work *w)
{
    ls_fourq_shared_secret(w->guard.result, &w->p.affine);
    ls_guard_sum_result(&w->guard);
    ls_fourq_shared_secret(w->u.scratch.bytes, &w->spare.affine);
    return ls_fourq_blinded_confirm(w, w->guard.result, 32);
}

ls_status ls_fourq_blinded_agree(ls_fourq_work *w, const ls_fourq_blinded_scalar *k)
{
    LS_TRY(ls_fourq_blinded_multiply(w, k));
    /* The scalar is 0, or a fault has let a peer of small order through. */
    if (ls_fourq_blinded_is_small(w, w->u.scratch.bytes))
        return LS_BAD_KEY;
    return take_y(w);
}

ls_status ls_fourq_blinded_base(ls_fourq_work *w, uint8_t *encoded, size_t size,
                                const ls_fourq_blinded_scalar *k)
{
    ls_fourq_small_multiple(w->u.scratch.again, 0);
    LS_TRY(ls_fourq_blinded_load(w, w->u.scratch.again, 64));
    LS_TRY(ls_fourq_blinded_multiply(w, k));
    ls_wipe_stack(); /* this may be deeper than the body's own clearing reaches */
    ls_fourq_blinded_encode(w, encoded, size);
    return ls_fourq_blinded_confirm(w, encoded, size);
}
