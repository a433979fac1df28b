#include "limbsmith_fourq_creation.h"

#define NO_KIND 0 /* so that no stray copy of the logarithm can pass for a key */

LS_APART static ls_status draw_share(ls_fourq_creation *c, unsigned share)
{
    return LS_DRAW(LS_POINT_BLINDING, &c->work.guard, c->logarithm.scalar.shares[share], 32);
}

/* Two draws, so that it is random even if a fault spoils one. Its own blinding point is 2G. */
LS_APART static ls_status draw_logarithm(ls_fourq_creation *c)
{
    ls_fourq_small_multiple(c->logarithm.scalar.blinding, 1);
    LS_TRY(draw_share(c, 0));
    LS_TRY(draw_share(c, 1));
    ls_seal(&c->logarithm, sizeof c->logarithm, NO_KIND);
    return LS_OK;
}

static size_t public_size(const ls_fourq_creation *c)
{
    return c->work.guard.request.ports[LS_OUT].size;
}

LS_APART ls_status ls_fourq_draft(ls_fourq_creation *c, ls_fourq_blinded_scalar *k)
{
    ls_fourq_work *const w = &c->work;

    LS_TRY(ls_fourq_move_shares(w, k, k));
    LS_TRY(draw_logarithm(c));
    LS_TRY(ls_fourq_blinded_base(w, k->blinding, 64, &c->logarithm.scalar));
    LS_TRY(ls_fourq_blinded_base(w, w->guard.result, public_size(c), k));
    ls_guard_sum_result(&w->guard);
    return LS_OK;
}

LS_APART ls_status ls_fourq_check_multiple(ls_fourq_work *w, const uint8_t *encoded, size_t size,
                                           const ls_fourq_blinded_scalar *k)
{
    LS_TRY(ls_fourq_blinded_base(w, w->u.scratch.again, size, k));
    LS_TRY(ls_guard_compare(w->u.scratch.again, encoded, size));
    LS_STEP(&w->guard);
    return LS_OK;
}

LS_APART ls_status ls_fourq_check_points(ls_fourq_creation *c, const ls_fourq_blinded_scalar *k)
{
    ls_fourq_work *const w = &c->work;

    LS_TRY(ls_fourq_check_multiple(w, k->blinding, 64, &c->logarithm.scalar));
    if (!ls_is_sealed(&c->logarithm, sizeof c->logarithm, NO_KIND))
        return LS_FAULT;
    return ls_fourq_check_multiple(w, w->guard.result, public_size(c), k);
}

LS_APART ls_status ls_fourq_keygen(ls_fourq_keygen_job *m)
{
    ls_fourq_work *const w = &m->c.work;
    ls_fourq_blinded_scalar *const k = &m->draft.scalar;

    LS_TRY(ls_port_read(&w->guard, LS_SECRET));
    LS_TRY(ls_fourq_split(w, k, m->c.secret));
    LS_TRY(ls_fourq_draft(&m->c, k));
    ls_seal(&m->draft, sizeof m->draft, LS_KIND_FOURQ_PROTECTED);
    LS_TRY(ls_fourq_check_split(w, k, m->c.secret));
    return ls_fourq_check_points(&m->c, k);
}
