/* Protected key exchange. An output is filled with random bytes once the inputs have been read, so
 * a call that is cut short leaves nothing that can be guessed. */
#include "limbsmith_fourq_creation.h"

typedef struct {
    ls_fourq_work work;
    ls_fourq_creation creation;
    ls_fourq_protected_key draft;
} job;

static ls_status create(job *j)
{
    ls_fourq_blinded_scalar *const k = &j->draft.scalar;

    /* The secret is read before anything is drawn, so a stray write over it fails the check. */
    LS_TRY(ls_guard_transfer(k->shares[0], j->creation.secret[0], 32));
    LS_TRY(ls_fourq_split(&j->work, k, k->shares[0]));
    LS_TRY(ls_fourq_draft(&j->work, &j->creation, k));
    ls_seal(&j->draft, sizeof j->draft, LS_KIND_FOURQ_PROTECTED);
    LS_TRY(ls_fourq_check_split(&j->work, k, j->creation.secret[1]));
    return ls_fourq_issue(&j->work, &j->creation, k);
}

ls_status ls_fourq_protected_init(ls_fourq_protected_key *key, uint8_t pk[32], const uint8_t sk[32],
                                  ls_rng rng, void *context)
{
    job j;
    ls_status status;

    LS_BEGIN_CREATION(j.creation, j.draft, key, pk, sk);
    ls_guard_start(&j.work.guard, rng, context);
    if ((status = create(&j)) == LS_OK)
        status = ls_fourq_confirm_issue(&j.work, &j.creation, key, sizeof *key, pk);
    status = ls_fourq_finish_creation(&j.work, &j.creation, status,
                                      LS_SPLIT_STEPS + LS_CREATION_STEPS);
    LS_GUARD_CLEAR_UP(j);
    return status;
}

#define EXCHANGE_STEPS \
    (LS_LOAD_STEPS + 1 + LS_COFACTOR_STEPS + LS_REFRESH_STEPS + LS_MULTIPLY_STEPS + \
     LS_RELEASE_STEPS)

/* In a register, a skipped instruction could make one of the caller's buffers the place where a
 * secret is put. So they are kept here, and read when needed. */
typedef struct {
    ls_fourq_work work;
    uint8_t *volatile shared;
    ls_fourq_protected_key *volatile key;
    const uint8_t *volatile peer;
} meeting;

/* Without this call, Clang runs out of AVR's pointer registers at -O0. */
static ls_fourq_protected_key *key_of(const meeting *m)
{
    return m->key;
}

static ls_status exchange(meeting *m, size_t size)
{
    ls_fourq_work *const w = &m->work;

    LS_TRY(ls_fourq_blinded_load(w, m->peer, size));
    LS_TRY(ls_guard_draw(&w->guard, m->shared, 32));
    LS_TRY(ls_fourq_blinded_clear_cofactor(w));
    LS_TRY(ls_fourq_refresh(w, m->key, sizeof *m->key, LS_KIND_FOURQ_PROTECTED));
    LS_TRY(ls_fourq_blinded_multiply(w, &key_of(m)->scalar));
    LS_TRY(ls_fourq_blinded_agree(w, m->shared));
    return ls_fourq_blinded_confirm(w, m->shared, 32);
}

/* The two do not share a body: under a wrapper, a skipped push would make one of the wrapper's
 * arguments the return address. */
ls_status ls_fourq_protected_ecdh(uint8_t shared[32], ls_fourq_protected_key *key,
                                  const uint8_t peer[32], ls_rng rng, void *context)
{
    meeting m;
    ls_status status;

    m.shared = shared, m.key = key, m.peer = peer;
    ls_guard_start(&m.work.guard, rng, context);
    status = exchange(&m, 32);
    status = ls_guard_finish(&m.work.guard, status, EXCHANGE_STEPS, m.shared, 32);
    LS_GUARD_CLEAR_UP(m);
    return status;
}

ls_status ls_fourq_protected_ecdh64(uint8_t shared[32], ls_fourq_protected_key *key,
                                    const uint8_t peer[64], ls_rng rng, void *context)
{
    meeting m;
    ls_status status;

    m.shared = shared, m.key = key, m.peer = peer;
    ls_guard_start(&m.work.guard, rng, context);
    status = exchange(&m, 64);
    status = ls_guard_finish(&m.work.guard, status, EXCHANGE_STEPS, m.shared, 32);
    LS_GUARD_CLEAR_UP(m);
    return status;
}

void ls_fourq_protected_self_test(uint8_t result[32])
{
    ls_fourq_protected_key key;
    uint8_t count = 0;

    ls_fourq_protected_init(&key, result, result, ls_guard_counting_rng, &count);
    ls_fourq_protected_ecdh(result, &key, result, ls_guard_counting_rng, &count);
}
