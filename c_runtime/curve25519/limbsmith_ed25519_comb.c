/* Multiples of Ed25519's base point. */
#include "limbsmith_ed25519.h"

#define CURVE(name) ls_ed25519_##name
#define COLUMNS LS_ED25519_COMB_COLUMNS
#define SPACING LS_ED25519_COMB_SPACING
#define FINISH(p) ((void)0)

#include "limbsmith_comb.h"
