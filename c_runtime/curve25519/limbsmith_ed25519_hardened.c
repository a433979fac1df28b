#include "limbsmith_ed25519.h"

#define SCHEME(name) ls_ed25519_##name
#define UNPREFIXED(name) ed25519_##name
#define JUDGE ls_ed25519_judge

#include "limbsmith_hardened.h"
