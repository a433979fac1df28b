/* Private to the library: the steps that P-256's functions share. */
#include "limbsmith_internal.h"

#define LS_P256_MULTIPLES (1 << (LS_P256_WINDOW - 1))

enum { LS_DER_INTEGER = 0x02, LS_DER_SEQUENCE = 0x30 };

/* An element or a scalar as the bytes of a plain number, the lowest first. */
#define LS_BYTES_OF(number) ((uint8_t *)(number))
/* The place of an element that is done with, for a scalar. */
#define LS_AS_SCALAR(element) ((ls_p256_scalar *)(void *)(element))

/* The next five give secrets only to kernels with short frames. So their caller's stack wipe
 * serves them too. */

/* Reads 32 big-endian bytes, and says whether they are from 1 to n - 1. */
int ls_p256_read_scalar(ls_p256_scalar *r, const uint8_t bytes[32]);

/* Reads 32 big-endian bytes modulo n. */
void ls_p256_read_residue(ls_p256_scalar *r, const uint8_t bytes[32]);

/* Reads 32 big-endian bytes, and says whether they are below p. */
int ls_p256_read_coordinate(ls_p256_fp *r, const uint8_t bytes[32]);

/* Reads x and y, and says whether they are a point of the curve. */
int ls_p256_read_point(ls_p256_affine *q, const uint8_t pk[64]);

/* Writes an element as 32 big-endian bytes. It spoils the element. */
void ls_p256_write(uint8_t bytes[32], ls_p256_fp *a);

/* Makes p->xy the affine point, or zeros for infinity. It spoils p->z. */
void ls_p256_normalize(ls_p256_point *p);

/* r = the x of p, modulo n. It spoils p, in whose y r may lie. */
void ls_p256_residue_of_x(ls_p256_scalar *r, ls_p256_point *p);

/* The odd multiples of a point. The other members are needed only while those are made. */
typedef struct {
    ls_p256_affine multiple[LS_P256_MULTIPLES];
    ls_p256_fp z[LS_P256_MULTIPLES];
    ls_p256_point twice;
} ls_p256_table;

/* Fills the table from p->xy, which is a public point of the curve. It spoils p. */
void ls_p256_fill(ls_p256_table *table, ls_p256_point *p);

/* The verdict on a signature. If it gets as far as the sum, `found` is the r that would be good. */
ls_status ls_p256_judge(uint8_t found[32], const uint8_t sig[64], const uint8_t pk[64],
                        const uint8_t digest[32]);

/* Whether two public strings of `size` bytes differ. */
int ls_p256_differ(const uint8_t *a, const uint8_t *b, size_t size);
