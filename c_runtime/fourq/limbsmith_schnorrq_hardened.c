#include "limbsmith_schnorrq.h"

#define SCHEME(name) ls_schnorrq_##name
#define UNPREFIXED(name) schnorrq_##name
#define JUDGE(challenge, sig, pk) ls_schnorrq_status(ls_schnorrq_judge(challenge, sig, pk))

#include "limbsmith_hardened.h"
