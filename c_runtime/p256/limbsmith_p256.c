/* The steps that P-256's functions share. */
#include "limbsmith_p256.h"

int ls_p256_read_scalar(ls_p256_scalar *r, const uint8_t bytes[32])
{
    ls_p256_reverse(LS_BYTES_OF(r), bytes);
    return ls_p256_scalar_is_reduced(LS_BYTES_OF(r)) && !ls_p256_scalar_is_zero(r);
}

void ls_p256_read_residue(ls_p256_scalar *r, const uint8_t bytes[32])
{
    ls_p256_reverse(LS_BYTES_OF(r), bytes);
    ls_p256_scalar_canonical(r, r);
}

int ls_p256_read_coordinate(ls_p256_fp *r, const uint8_t bytes[32])
{
    ls_p256_reverse(LS_BYTES_OF(r), bytes);
    if (!ls_p256_fp_is_reduced(LS_BYTES_OF(r)))
        return 0;
    ls_p256_fp_enter(r, r);
    return 1;
}

int ls_p256_read_point(ls_p256_affine *q, const uint8_t pk[64])
{
    return ls_p256_read_coordinate(&q->x, pk) && ls_p256_read_coordinate(&q->y, pk + 32) &&
           ls_p256_is_on_curve(q);
}

void ls_p256_write(uint8_t bytes[32], ls_p256_fp *a)
{
    ls_p256_fp_leave(a, a);
    ls_p256_reverse(bytes, LS_BYTES_OF(a));
}

void ls_p256_normalize(ls_p256_point *p)
{
    LS_WATCHDOG();
    ls_p256_fp_inv(&p->z, &p->z);
    ls_p256_scale(&p->xy, &p->xy, &p->z);
    LS_CLEAR_UP(p->z);
}

void ls_p256_residue_of_x(ls_p256_scalar *r, ls_p256_point *p)
{
    ls_p256_normalize(p);
    ls_p256_write(LS_BYTES_OF(&p->z), &p->xy.x);
    ls_p256_read_residue(r, LS_BYTES_OF(&p->z));
}

/* Each multiple is the one before plus 2P, and none of those sums has equal or opposite points.
 *
 * An addition does not use the curve's equation. So once P has the z of 2P, both can be taken as
 * affine, and every sum's z then lacks that factor.
 *
 * One inversion serves all the multiples. Each is scaled so that its z is the product of its own
 * and of all before it. The inverse of such a product, times that own z, is that of the one before.
 */
void ls_p256_fill(ls_p256_table *table, ls_p256_point *p)
{
    ls_p256_point *const twice = &table->twice;
    ls_p256_fp *const product = table->z, *z = product;
    ls_p256_affine *multiple = table->multiple;

    ls_p256_from_affine(twice, &p->xy);
    ls_p256_double(twice, twice);
    ls_p256_scale(multiple, &p->xy, &twice->z);
    ls_p256_from_affine(p, multiple);
    ls_p256_fp_product(product, &p->z, &p->z); /* 1 */
    while (z != product + (LS_P256_MULTIPLES - 1)) {
        LS_WATCHDOG();
        ls_p256_add(p, p, &twice->xy);
        ls_p256_scale(++multiple, &p->xy, product);
        ls_copy(LS_BYTES_OF(++z), LS_BYTES_OF(&p->z), 32);
        ls_p256_fp_product(product, product, z);
    }
    ls_p256_fp_product(product, product, &twice->z);
    LS_WATCHDOG();
    ls_p256_fp_inv(product, product);
    for (;; multiple--) {
        LS_WATCHDOG();
        ls_p256_scale(multiple, multiple, product);
        if (z == product)
            return;
        ls_p256_fp_product(product, product, z--);
    }
}
