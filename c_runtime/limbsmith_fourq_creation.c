#include "limbsmith_fourq_creation.h"

#define NO_KIND 0 /* so that no stray copy of the logarithm can pass for a key */

LS_APART static ls_status draw_share(ls_fourq_work *w, ls_fourq_creation *c, unsigned share)
{
    return LS_DRAW(LS_POINT_BLINDING, &w->guard, c->logarithm.scalar.shares[share], 32);
}

/* Two draws, so that it is random even if a fault spoils one. Its own blinding point is 2G. */
LS_APART static ls_status draw_logarithm(ls_fourq_work *w, ls_fourq_creation *c)
{
    ls_fourq_small_multiple(c->logarithm.scalar.blinding, 1);
    LS_TRY(draw_share(w, c, 0));
    LS_TRY(draw_share(w, c, 1));
    ls_seal(&c->logarithm, sizeof c->logarithm, NO_KIND);
    return LS_OK;
}

LS_APART ls_status ls_fourq_draft(ls_fourq_work *w, ls_fourq_creation *c,
                                  ls_fourq_blinded_scalar *k)
{
    LS_TRY(ls_fourq_move_shares(w, k, k));
    LS_TRY(draw_logarithm(w, c));
    LS_TRY(ls_fourq_blinded_base(w, k->blinding, 64, &c->logarithm.scalar));
    return ls_fourq_blinded_base(w, c->encoded, 32, k);
}

/* LS_FAULT unless that is the encoding of k * G. */
LS_APART static ls_status check_multiple(ls_fourq_work *w, const uint8_t *encoded, size_t size,
                                         const ls_fourq_blinded_scalar *k)
{
    LS_TRY(ls_fourq_blinded_base(w, w->u.scratch.again, size, k));
    LS_TRY(ls_guard_compare(w->u.scratch.again, encoded, size));
    LS_STEP(&w->guard);
    return LS_OK;
}

LS_APART ls_status ls_fourq_issue(ls_fourq_work *w, ls_fourq_creation *c,
                                  const ls_fourq_blinded_scalar *k)
{
    ls_erase(LS_OK, c->key, c->size); /* so that no fault can leave an older key in force */
    LS_TRY(ls_guard_draw(&w->guard, c->pk, 32));
    LS_TRY(check_multiple(w, k->blinding, 64, &c->logarithm.scalar));
    if (!ls_is_sealed(&c->logarithm, sizeof c->logarithm, NO_KIND))
        return LS_FAULT;
    LS_TRY(check_multiple(w, c->encoded, 32, k));
    /* The public key goes first: a fault in the other copy could put secrets in its place. */
    LS_TRY(ls_guard_transfer(c->pk, c->encoded, 32));
    return ls_guard_transfer(c->key, c->draft, c->size);
}

LS_APART ls_status ls_fourq_confirm_issue(ls_fourq_work *w, const ls_fourq_creation *c,
                                          const void *key, size_t size, const uint8_t pk[32])
{
    LS_TRY(ls_guard_compare(key, c->draft, size));
    LS_TRY(ls_guard_compare(pk, w->u.scratch.again, 32));
    LS_STEP(&w->guard);
    return LS_OK;
}

ls_status ls_fourq_finish_creation(ls_fourq_work *w, const ls_fourq_creation *c, ls_status status,
                                   unsigned steps)
{
    status = ls_guard_finish(&w->guard, status, steps, c->pk, 32);
    return status == LS_OK ? LS_OK : ls_erase(status, c->key, c->size);
}
