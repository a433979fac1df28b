/* FourQ's elements and points, as the kernels lay them out. Include limbsmith_kernels.h instead. */
#ifndef LS_FOURQ_H
#define LS_FOURQ_H

/* For a helper that must add no frame to the stack. */
#ifdef __GNUC__
#define LS_INLINED static inline __attribute__((always_inline))
#else
#define LS_INLINED static inline
#endif

typedef struct {
    ls_limb limb[16 / sizeof(ls_limb)];
} ls_fp;

typedef struct {
    ls_fp re, im;
} ls_fp2;

typedef struct {
    ls_fp2 x, y;
} ls_fourq_affine;

/* The point (x/z, y/z). */
typedef struct {
    ls_fp2 x, y, z;
} ls_fourq_projective;

/* With ta * tb = x * y / z. */
typedef struct {
    ls_fp2 x, y, z, ta, tb;
} ls_fourq_extended;

/* Ready to be added: y + x, y - x, 2d * t and 2z. */
typedef struct {
    ls_fp2 sum, difference, t2d, z2;
} ls_fourq_cached;

/* The same, scaled so that 2z is 1. */
typedef struct {
    ls_fp2 sum, difference, t2d;
} ls_fourq_affine_cached;

typedef union {
    ls_fourq_extended extended;
    ls_fourq_projective projective;
    ls_fourq_affine affine;
} ls_fourq_point;

/* Each takes k as any 32 bytes, and leaves an affine point. */

/* p = k * G. */
void ls_fourq_fixed_base(ls_fourq_point *p, const uint8_t k[32]);
/* What a variable-base multiplication makes of an extended point p. */
enum {
    LS_FOURQ_UNCHECKED,     /* k * p, for a point of the subgroup */
    LS_FOURQ_CLEARED,       /* 392 * k * p, for any point */
    LS_FOURQ_SUBGROUP_PART  /* p without its part of small order, for any point; k is not read */
};
void ls_fourq_variable_base(ls_fourq_point *p, const uint8_t k[32], int product);

/* The secret shared with an extended point, which it wipes. LS_BAD_KEY: that is neutral. */
ls_status ls_fourq_agree(uint8_t shared[32], const uint8_t sk[32], ls_fourq_point *p);
/* Whether the bytes encode a point of the subgroup. It takes as long as a multiplication. */
int ls_fourq_in_subgroup(const uint8_t point[64]);
/* Compares bytes that may be secret. The size is a multiple of 16. */
int ls_fourq_same(const uint8_t *a, const uint8_t *b, size_t size);

#endif
