/* Protected key exchange. */
#include "limbsmith_fourq_creation.h"

LS_APART static void lay_making(ls_terms *terms, ls_fourq_making *m, const uintptr_t *given)
{
    LS_LAY_OUTPUT(terms, LS_KEY, given[0], &m->draft, sizeof m->draft);
    LS_LAY_OUTPUT(terms, LS_OUT, given[1], m->c.work.guard.result, 32);
    LS_LAY_PORT(terms, LS_SECRET, given[2], m->c.secret, 32);
    LS_LAY_OBJECT(terms, m->draft);
    ls_lay_source(terms, given + 3);
    terms->style = LS_MAKES_KEY;
    terms->steps = LS_FOURQ_MAKE_STEPS;
}

LS_JOB(fourq_protected_init, ls_fourq_making, lay_making, ls_fourq_make)

typedef struct {
    ls_fourq_work work;
    ls_fourq_protected_key key;
} meeting;

typedef struct {
    meeting m;
    uint8_t peer[64];
} meeting64;

#define STEPS_TO_REFRESH (1 + LS_LOAD_STEPS + LS_COFACTOR_STEPS + 1)

LS_APART static ls_status exchange(meeting *m)
{
    ls_fourq_work *const w = &m->work;
    const ls_port *const peer = &w->guard.terms.ports[LS_PUBLIC];

    LS_TRY(ls_port_take(&w->guard, LS_PUBLIC));
    LS_TRY(ls_fourq_blinded_load(w, peer->ours, peer->size));
    LS_TRY(ls_fourq_blinded_clear_cofactor(w));
    LS_TRY(ls_port_take(&w->guard, LS_KEY));
    LS_TRY(ls_fourq_refresh(w, LS_KIND_FOURQ_PROTECTED, STEPS_TO_REFRESH));
    return ls_fourq_blinded_agree(w, &m->key.scalar);
}

LS_APART static void lay(ls_terms *terms, meeting *m, const uintptr_t *given)
{
    LS_LAY_OUTPUT(terms, LS_OUT, given[0], m->work.guard.result, 32);
    LS_LAY_OUTPUT(terms, LS_KEY, given[1], &m->key, sizeof m->key);
    LS_LAY_PORT(terms, LS_PUBLIC, given[2], LS_PEER(&m->work), 32);
    LS_LAY_OBJECT(terms, m->key);
    ls_lay_source(terms, given + 3);
    terms->steps = STEPS_TO_REFRESH + LS_REFRESH_STEPS + LS_AGREE_STEPS;
}

static ls_status exchange64(meeting64 *job)
{
    return exchange(&job->m);
}

LS_APART static void lay64(ls_terms *terms, meeting64 *job, const uintptr_t *given)
{
    lay(terms, &job->m, given);
    LS_LAY_PORT(terms, LS_PUBLIC, given[2], job->peer, 64);
}

LS_JOB(fourq_protected_ecdh, meeting, lay, exchange)
LS_JOB(fourq_protected_ecdh64, meeting64, lay64, exchange64)

#ifndef LS_GATES
ls_status ls_fourq_protected_init(ls_fourq_protected_key *key, uint8_t pk[32], const uint8_t sk[32],
                                  ls_rng rng, void *context)
{
    LS_GATE(ls_status, fourq_protected_init, LS_FAULT, key, pk, sk, rng, context, 0);
}

ls_status ls_fourq_protected_ecdh(uint8_t shared[32], ls_fourq_protected_key *key,
                                  const uint8_t peer[32], ls_rng rng, void *context)
{
    LS_GATE(ls_status, fourq_protected_ecdh, LS_FAULT, shared, key, peer, rng, context, 0);
}

ls_status ls_fourq_protected_ecdh64(uint8_t shared[32], ls_fourq_protected_key *key,
                                    const uint8_t peer[64], ls_rng rng, void *context)
{
    LS_GATE(ls_status, fourq_protected_ecdh64, LS_FAULT, shared, key, peer, rng, context, 0);
}
#endif

void ls_fourq_protected_self_test(uint8_t result[32])
{
    ls_fourq_protected_key key;
    uint8_t count = 0;

    ls_fourq_protected_init(&key, result, result, ls_guard_counting_rng, &count);
    ls_fourq_protected_ecdh(result, &key, result, ls_guard_counting_rng, &count);
}
