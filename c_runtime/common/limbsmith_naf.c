/* Width-w NAF from the top down (Okeya and others; Avanzi; Muir and Stinson).
 *
 * In two's complement, bits b stand for the sum of (b[i - 1] - b[i]) * 2^i. A window of w such terms
 * that starts with one that is not zero comes to a power of two times an odd number below
 * 2^(w - 1). These digits are as few as those of the usual recoding, which runs from the bottom up.
 */
#include "limbsmith_naf.h"

/* Bit `at` of the scalar in bit 15, and at least eight more below it. Below its end are zeros. */
static unsigned window_at(const uint8_t *scalar, unsigned at)
{
    const uint8_t *byte = scalar + (at >> 3);

    return ((unsigned)byte[0] << 8 | (at >> 3 ? byte[-1] : 0u)) << (~at & 7);
}

void ls_naf_next(ls_naf *naf)
{
    naf->position = -1;
    for (int at = naf->at; at >= 0; at--) {
        const unsigned window = window_at(naf->scalar, (unsigned)at), negative = window >> 15 & 1;
        unsigned value = (window ^ -negative) & 0x7FFF;

        if (value < 0x4000)
            continue;
        /* The magnitude: w - 1 bits, or their complement, rounded by the bit below them. */
        value = ((value >> (15 - naf->width)) + 1) >> 1;
        naf->at = at -= naf->width;
        for (at++; !(value & 1); value >>= 1)
            at++;
        naf->position = at;
        naf->digit = (uint8_t)(value - 1 + negative);
        return;
    }
}

void ls_naf_start(ls_naf *naf, const uint8_t *scalar, unsigned size, unsigned multiples)
{
    for (naf->width = 2; multiples >> (naf->width - 1);)
        naf->width++;
    naf->scalar = scalar;
    naf->at = (int)(size * 8 - 1);
    ls_naf_next(naf);
}
