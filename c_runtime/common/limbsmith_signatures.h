/* Private to the library: what the signature schemes share. */
#include "limbsmith_naf.h"
#include "limbsmith_sha512.h"

/* The hash of R, the public key and the message. */
ls_status ls_challenge(uint8_t digest[64], const uint8_t r[32], const uint8_t pk[32],
                       const uint8_t *msg, size_t length);

/* The challenge, in pieces. Closing leaves the signature and the public key in the verifier. */
ls_status ls_verifier_open(ls_verifier *verifier, const uint8_t sig[64], const uint8_t pk[32]);
ls_status ls_verifier_feed(ls_verifier *verifier, const uint8_t *msg, size_t length);
ls_status ls_verifier_close(ls_verifier *verifier, uint8_t digest[64]);

/* Whether they are equal. The C loads them, so both must be public. */
int ls_same32(const uint8_t a[32], const uint8_t b[32]);
