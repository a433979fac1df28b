#include "limbsmith_schnorrq.h"

#define JUDGE(challenge, sig, pk) ls_schnorrq_status(ls_schnorrq_judge(challenge, sig, pk))

#include "limbsmith_hardened.h"

LS_BODY(schnorrq_verify_hardened)
{
    check_whole(call);
}

LS_BODY(schnorrq_verify_final_hardened)
{
    check_pieces(call);
}

#ifndef LS_GATES
uint32_t ls_schnorrq_verify_hardened(const uint8_t sig[64], const uint8_t pk[32], const uint8_t *msg,
                                     size_t length)
{
    LS_GATE(uint32_t, schnorrq_verify_hardened, LS_FAULT, sig, pk, msg, length, 0, 0);
}

uint32_t ls_schnorrq_verify_final_hardened(ls_verifier *first, ls_verifier *second)
{
    LS_GATE(uint32_t, schnorrq_verify_final_hardened, LS_FAULT, first, second, 0, 0, 0, 0);
}
#endif
