/* Protected X25519's ladder, as the kernels lay it out. Include limbsmith_kernels.h instead. */
#ifndef LS_X25519_LADDER_H
#define LS_X25519_LADDER_H

#include "limbsmith_curve25519.h"

/* The point (x/z, y/z). */
typedef struct {
    ls_x25519_point xz;
    ls_fp25519 y;
} ls_x25519_whole;

typedef struct {
    ls_x25519_point p, q;
} ls_x25519_pair;

/* p and q differ by u. */
typedef struct {
    ls_x25519_pair pair;
    ls_x25519_whole u;
} ls_x25519_checked_ladder;

/* A bit for each swap of a ladder, and the factors and multipliers of the one in hand. They are
 * made where the random bytes were drawn. */
typedef struct {
    ls_limb choice[16 / sizeof(ls_limb)];
    ls_limb bits[32 / sizeof(ls_limb)];
} ls_x25519_swaps;

#endif
