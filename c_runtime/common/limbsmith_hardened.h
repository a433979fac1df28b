/* Signature checks that one fault cannot turn into a success. A scheme's own file includes this,
 * after it has defined:
 *
 *   SCHEME(name), UNPREFIXED(name)  that scheme's function, with and without the library's prefix
 *   JUDGE(challenge, sig, pk)       its verdict as an ls_status; it leaves R in the challenge
 *
 * A signature can be crafted to suit a fault anywhere in the hash or the curve arithmetic, so all of
 * it is done twice, and the two passes share no value that one fault could spoil for both.
 *
 * The verdict is a tally, which kernels keep. It reaches LS_VERIFIED only if it has been started and
 * both passes have found R equal. A pass that fails replaces it with a refusal.
 */
#include "limbsmith_gate.h"

enum { AT_SIG, AT_PK, AT_MSG, AT_LENGTH };

typedef struct {
    ls_call *call;
    uint8_t challenge[64];
    uint8_t kept[32]; /* the second pass's public key */
} trial;

static void *argument(const uintptr_t *args, unsigned which)
{
    return (void *)LS_NEGATED(args[which]);
}

static const uint8_t *callers_key(const trial *t)
{
    return argument(ls_first_copy(t->call), AT_PK);
}

static ls_status judge(trial *t, const uint8_t sig[64], const uint8_t pk[32])
{
    LS_TRY(JUDGE(t->challenge, sig, pk));
    ls_tally_add(t->call->verdict.limbs, t->call->verdict.limbs, t->challenge, sig);
    return LS_OK;
}

static void conclude(trial *t, ls_status status)
{
    if (status != LS_OK)
        ls_set_refusal(t->call, LS_TOKEN(LS_VERDICT(status)));
}

/* A stale pointer in the first pass could write the forger's key over the caller's. */
LS_APART static void keep_key(trial *t)
{
    ls_copy(t->kept, argument(ls_second_copy(t->call), AT_PK), 32);
}

LS_APART static ls_status judge_claim(trial *t, const uintptr_t *args, const uint8_t pk[32])
{
    if (ls_challenge(t->challenge, argument(args, AT_SIG), pk, argument(args, AT_MSG),
                     (size_t)LS_NEGATED(args[AT_LENGTH])))
        return LS_FAULT;
    return judge(t, argument(args, AT_SIG), pk);
}

/* A stale pointer could also write the forger's key over the kept copy, so the two are compared. */
LS_APART static ls_status check_key(const trial *t)
{
    return ls_same32(t->kept, callers_key(t)) ? LS_OK : LS_FAULT;
}

static ls_status judge_twice(trial *t)
{
    keep_key(t);
    LS_TRY(judge_claim(t, ls_first_copy(t->call), callers_key(t)));
    LS_TRY(check_key(t));
    return judge_claim(t, ls_second_copy(t->call), t->kept);
}

static void check_whole(ls_call *call)
{
    trial t;

    t.call = call;
    ls_tally_start(call->verdict.limbs);
    conclude(&t, judge_twice(&t));
}

/* Each pass takes its verifier from its own copy of the arguments. */
static ls_verifier *first_verifier(const trial *t)
{
    return argument(ls_first_copy(t->call), 0);
}

static ls_verifier *second_verifier(const trial *t)
{
    return argument(ls_second_copy(t->call), 1);
}

/* Closing spends a verifier, so one cannot stand in for both. */
LS_APART static ls_status judge_verifier(trial *t, ls_verifier *verifier)
{
    if (ls_verifier_close(verifier, t->challenge))
        return LS_FAULT;
    return judge(t, verifier->sig, verifier->pk);
}

/* A fault while the first was fed may have written over the caller's key. */
LS_APART static ls_status check_keys(const trial *t)
{
    return ls_same32(first_verifier(t)->pk, second_verifier(t)->pk) ? LS_OK : LS_FAULT;
}

static ls_status judge_both(trial *t)
{
    LS_TRY(judge_verifier(t, first_verifier(t)));
    LS_TRY(check_keys(t));
    return judge_verifier(t, second_verifier(t));
}

static void check_pieces(ls_call *call)
{
    trial t;

    t.call = call;
    ls_tally_start(call->verdict.limbs);
    conclude(&t, judge_both(&t));
    second_verifier(&t)->open = 0;
}

LS_BODY(UNPREFIXED(verify_hardened))
{
    check_whole(call);
}

LS_BODY(UNPREFIXED(verify_final_hardened))
{
    check_pieces(call);
}

LS_GATE_AS(uint32_t, SCHEME(verify_hardened), UNPREFIXED(verify_hardened), LS_FAULT,
           (const uint8_t sig[64], const uint8_t pk[32], const uint8_t *msg, size_t length),
           sig, pk, msg, length)
LS_GATE_AS(uint32_t, SCHEME(verify_final_hardened), UNPREFIXED(verify_final_hardened), LS_FAULT,
           (ls_verifier *first, ls_verifier *second), first, second)
