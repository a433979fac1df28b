/* Multiples of any point, by odd digits in a fixed window. */
#include "limbsmith_p256_multiply.h"

#define DIGITS (256 / LS_P256_WINDOW)
#define DIGITS_IN_BYTE (8 / LS_P256_WINDOW)

/* The incomplete sum is right unless its z is 0. If its x is 0 too, the two points were equal. If
 * the first was infinity, so is its double. */
void ls_p256_add_any(ls_p256_point *sum, const ls_p256_affine *q, ls_p256_point spare[2])
{
    ls_p256_point *const other = &spare[0], *const twice = &spare[1];

    ls_p256_add(other, sum, q);
    ls_p256_double(twice, sum);
    ls_p256_replace_if_zero(sum, other, twice, &other->xy.x);
    ls_p256_replace_if_zero(sum, other, sum, &other->z);
    ls_p256_from_affine(other, q);
    ls_p256_replace_if_zero(sum, sum, other, &twice->z);
    ls_wipe_stack();
    ls_wipe(spare, 2 * sizeof *spare);
}

/* Before an addition the sum is m times the point, where m is an odd multiple of 2^WINDOW. The digit
 * d is smaller than that power. So m + d and m - d are not 0, and until the last addition they are
 * less than 2^(256 - WINDOW) in size, which is less than n. Only the last can meet an exception.
 */
void ls_p256_multiply(ls_p256_point *p, const ls_p256_scalar *k)
{
    struct {
        union {
            ls_p256_table table;
            ls_p256_point spare[2]; /* over the multiples and their z, once those are done with */
        } u;
        union {
            uint8_t byte;
            ls_limb limb;
        } digit;
    } work;
    /* These take the place of the point that only filling the table needs. */
    ls_p256_affine *const entry = &work.u.table.twice.xy;
    ls_p256_scalar *const bits = LS_AS_SCALAR(&work.u.table.twice.z);

    ls_p256_fill(&work.u.table, p);
    ls_p256_recode(bits, k);
    for (unsigned left = DIGITS; left--;) {
        LS_WATCHDOG();
        ls_p256_take_digit(&work.digit.byte, LS_BYTES_OF(bits) + left / DIGITS_IN_BYTE);
        ls_p256_lookup(entry, work.u.table.multiple, &work.digit.byte);
        if (left == DIGITS - 1) {
            ls_p256_from_affine(p, entry);
            continue;
        }
        for (unsigned i = 0; i < LS_P256_WINDOW; i++)
            ls_p256_double(p, p);
        if (left)
            ls_p256_add(p, p, entry);
    }
    LS_WATCHDOG();
    ls_p256_add_any(p, entry, work.u.spare);
    LS_CLEAR_UP(work);
}
