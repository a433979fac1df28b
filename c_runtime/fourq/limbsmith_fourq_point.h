/* Private to the library: multiples of FourQ's points. */
#include "limbsmith_internal.h"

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
