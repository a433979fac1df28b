/* Ed25519's points, as the kernels lay them out. Include limbsmith_kernels.h instead. */
#ifndef LS_ED25519_H
#define LS_ED25519_H

/* The point (x/z, y/z), with ta * tb = x * y / z. */
typedef struct {
    ls_fp25519 x, y, z, ta, tb;
} ls_ed25519_extended;

/* Ready to be added: y + x, y - x, 2d * t and 2z. */
typedef struct {
    ls_fp25519 sum, difference, t2d, z2;
} ls_ed25519_cached;

/* The same, scaled so that 2z is 1. */
typedef struct {
    ls_fp25519 sum, difference, t2d;
} ls_ed25519_affine_cached;

typedef struct {
    ls_ed25519_extended extended;
} ls_ed25519_point;

/* p = k times the base point, for any 32 bytes. */
void ls_ed25519_fixed_base(ls_ed25519_point *p, const uint8_t k[32]);

/* The verdict on a signature, given the hash of R, pk and the message. It replaces the first half
 * of that hash with the R that a good signature has. */
ls_status ls_ed25519_judge(uint8_t challenge[64], const uint8_t sig[64], const uint8_t pk[32]);

#endif
