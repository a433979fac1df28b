/* An ECDSA check that one fault cannot turn into a success.
 *
 * All of it is done twice, and the verdict is a tally, as limbsmith_hardened.h explains. Anyone can
 * sign a digest that need not be chosen, such as 0. So the digest is guarded as the key is.
 */
#include "limbsmith_gate.h"
#include "limbsmith_p256.h"

enum { AT_SIG, AT_PK, AT_DIGEST };

typedef struct {
    ls_call *call;
    uint8_t found[32];
    uint8_t pk[64], digest[32]; /* those of the second pass */
} trial;

static const uint8_t *first(const trial *t, unsigned which)
{
    return (const uint8_t *)LS_NEGATED(ls_first_copy(t->call)[which]);
}

static const uint8_t *second(const trial *t, unsigned which)
{
    return (const uint8_t *)LS_NEGATED(ls_second_copy(t->call)[which]);
}

/* A stale pointer in the first pass could write the forger's bytes over the caller's. */
LS_APART static void keep_claim(trial *t)
{
    ls_copy(t->pk, second(t, AT_PK), 64);
    ls_copy(t->digest, second(t, AT_DIGEST), 32);
}

/* It could also write them over the kept copies, so the two are compared. */
LS_APART static ls_status check_claim(const trial *t)
{
    if (ls_p256_differ(t->pk, first(t, AT_PK), 64))
        return LS_FAULT;
    return ls_p256_differ(t->digest, first(t, AT_DIGEST), 32) ? LS_FAULT : LS_OK;
}

LS_APART static ls_status judge(trial *t, const uint8_t *sig, const uint8_t *pk,
                                const uint8_t *digest)
{
    LS_TRY(ls_p256_judge(t->found, sig, pk, digest));
    ls_tally_add(t->call->verdict.limbs, t->call->verdict.limbs, t->found, sig);
    return LS_OK;
}

static ls_status judge_twice(trial *t)
{
    keep_claim(t);
    LS_TRY(judge(t, first(t, AT_SIG), first(t, AT_PK), first(t, AT_DIGEST)));
    LS_TRY(check_claim(t));
    return judge(t, second(t, AT_SIG), t->pk, t->digest);
}

LS_BODY(p256_verify_hardened)
{
    trial t;
    ls_status status;

    t.call = call;
    ls_tally_start(call->verdict.limbs);
    if ((status = judge_twice(&t)) != LS_OK)
        ls_set_refusal(t.call, LS_TOKEN(LS_VERDICT(status)));
}

LS_GATE_AS(uint32_t, ls_p256_verify_hardened, p256_verify_hardened, LS_FAULT,
           (const uint8_t sig[64], const uint8_t pk[64], const uint8_t digest[32]), sig, pk, digest)
