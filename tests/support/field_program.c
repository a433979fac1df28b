/* Calls each function of a bare field through its header, mostly with the result in an operand.
 * The input is a, b and a word. The output is one number for each result, all little-endian. */
#include "limbsmith.h"

#define N LS_FIELD_BYTES
#define PUT(x) (ls_field_to_bytes(out, &(x)), out += N)
#define IN_PLACE(call) (ls_field_from_bytes(&r, in), call, PUT(r))

static uint8_t *put_bit(uint8_t *out, int bit)
{
    for (volatile uint8_t *at = out; at < out + N; at++)
        *at = 0;
    out[0] = bit == 1 ? 1 : bit ? 2 : 0;
    return out + N;
}

void field_program(uint8_t *out, const uint8_t *in)
{
    const volatile uint8_t *const last = in + LS_FIELD_WIDE_BYTES;
    const uint32_t word =
        last[0] | (uint32_t)last[1] << 8 | (uint32_t)last[2] << 16 | (uint32_t)last[3] << 24;
    ls_field a, b, r;
    int found;

    ls_field_from_bytes(&a, in);
    ls_field_from_bytes(&b, in + N);
    IN_PLACE(ls_field_from_wide_bytes(&r, in));
    IN_PLACE(ls_field_add(&r, &r, &b));
    IN_PLACE(ls_field_sub(&r, &b, &r));
    IN_PLACE(ls_field_neg(&r, &r));
    IN_PLACE(ls_field_mul(&r, &r, &b));
    IN_PLACE(ls_field_sqr(&r, &r));
    IN_PLACE(ls_field_mul_small(&r, &r, word));
    IN_PLACE(ls_field_inv(&r, &r));
    IN_PLACE(ls_field_pow(&r, &r, in + N));
    IN_PLACE(ls_field_select(&r, word, &r, &b));
    IN_PLACE(ls_field_swap(&r, &r, word));
    IN_PLACE(found = ls_field_sqrt(&r, &r));
    out = put_bit(out, found);
    out = put_bit(out, ls_field_is_zero(&a));
    out = put_bit(out, ls_field_equal(&a, &b));
    ls_field_swap(&a, &b, word);
    PUT(a);
    PUT(b);
}
