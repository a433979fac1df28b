#include "limbsmith_ed25519.h"

#define JUDGE ls_ed25519_judge

#include "limbsmith_hardened.h"

LS_BODY(ed25519_verify_hardened)
{
    check_whole(call);
}

LS_BODY(ed25519_verify_final_hardened)
{
    check_pieces(call);
}

#ifndef LS_GATES
uint32_t ls_ed25519_verify_hardened(const uint8_t sig[64], const uint8_t pk[32], const uint8_t *msg,
                                    size_t length)
{
    LS_GATE(uint32_t, ed25519_verify_hardened, LS_FAULT, sig, pk, msg, length, 0, 0);
}

uint32_t ls_ed25519_verify_final_hardened(ls_verifier *first, ls_verifier *second)
{
    LS_GATE(uint32_t, ed25519_verify_final_hardened, LS_FAULT, first, second, 0, 0, 0, 0);
}
#endif
