/* Curve25519's elements and points, as the kernels lay them out. Include limbsmith_kernels.h
 * instead. */
#ifndef LS_CURVE25519_H
#define LS_CURVE25519_H

typedef struct {
    ls_limb limb[32 / sizeof(ls_limb)];
} ls_fp25519;

/* The points whose Montgomery x is x/z. */
typedef struct {
    ls_fp25519 x, z;
} ls_x25519_point;

/* p and q differ by the point whose x is u. p is the greater multiple if `bit` is set. */
typedef struct {
    ls_x25519_point p, q;
    ls_limb bit;
    ls_fp25519 u;
} ls_x25519_ladder;

#endif
