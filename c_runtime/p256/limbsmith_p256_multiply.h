/* Private to the library: multiples by a secret scalar, which is from 1 to n - 1. */
#include "limbsmith_p256.h"

/* sum += q, in constant time and with no exception. It wipes the two spare points. */
void ls_p256_add_any(ls_p256_point *sum, const ls_p256_affine *q, ls_p256_point spare[2]);

/* p = k times p->xy, which is a public point of the curve. */
void ls_p256_multiply(ls_p256_point *p, const ls_p256_scalar *k);

/* p = k times the base point. */
#if LS_P256_COMB_COLUMNS
void ls_p256_fixed_base(ls_p256_point *p, const uint8_t k[32]);
#define LS_P256_MULTIPLY_BASE(p, k) ls_p256_fixed_base(p, LS_BYTES_OF(k))
#else
#define LS_P256_MULTIPLY_BASE(p, k) (ls_p256_base(&(p)->xy), ls_p256_multiply(p, k))
#endif

/* Draws 32 random bytes, and says whether the source has worked and is not stuck. */
int ls_p256_draw(uint8_t bytes[32], ls_rng rng, void *context);
