/* SCHEME's verifier, whole and in pieces. The input is a signature, a public key, four lengths of
 * pieces, a bit's number and a message. */
#include "fuzz.h"

/* Each piece is an allocation of its own, so that a read past its end is seen. */
static ls_status in_pieces(const uint8_t sig[64], const uint8_t pk[32], const uint8_t lengths[4],
                           const uint8_t *message, size_t size)
{
    OF(verifier) verifier;
    ls_status status;

    REQUIRE(OF(verify_init)(&verifier, sig, pk) == LS_OK);
    for (unsigned i = 0; i <= 4; i++) {
        const size_t length = i < 4 && lengths[i] < size ? lengths[i] : size;
        uint8_t *const piece = malloc(length);

        take(piece, length, &message, &size);
        REQUIRE(OF(verify_update)(&verifier, piece, length) == LS_OK);
        free(piece);
    }
    status = OF(verify_final)(&verifier);
    REQUIRE(OF(verify_final)(&verifier) == LS_FAULT);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t sig[64], pk[32], lengths[4], bit[2];
    ls_status status;

    TAKE(sig);
    TAKE(pk);
    TAKE(lengths);
    TAKE(bit);
    status = OF(verify)(sig, pk, data, size);
    REQUIRE(status == LS_OK || status == LS_BAD_KEY || status == LS_BAD_SIGNATURE);
    REQUIRE(in_pieces(sig, pk, lengths, data, size) == status);
    if (status == LS_OK) {
        sig[bit[0] % 64] ^= (uint8_t)(1 << bit[1] % 8);
        REQUIRE(OF(verify)(sig, pk, data, size) == LS_BAD_SIGNATURE);
    }
    return 0;
}
