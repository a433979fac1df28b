/* Private to the library: the steps of Ed25519. */
#include "limbsmith_signatures.h"

enum { LS_KIND_ED25519 = 2 };

typedef struct {
    ls_ed25519_extended extended;
} ls_ed25519_point;

/* p = k times the base point, for any 32 bytes. */
void ls_ed25519_fixed_base(ls_ed25519_point *p, const uint8_t k[32]);

/* The verdict on a signature, given the hash of R, pk and the message. It replaces the first half
 * of that hash with the R that a good signature has. */
ls_status ls_ed25519_judge(uint8_t challenge[64], const uint8_t sig[64], const uint8_t pk[32]);

/* The plain and the hardened checks are both made from these. */
#define SCHEME(name) ls_ed25519_##name
#define UNPREFIXED(name) ed25519_##name
#define JUDGE ls_ed25519_judge
