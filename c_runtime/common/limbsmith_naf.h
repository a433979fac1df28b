/* Private to the library: the signed digits of a public scalar. */
#include "limbsmith_internal.h"

/* A public scalar's digits in width-w NAF, made from the top down, so that none is stored. */
typedef struct {
    int position;  /* of the next digit that is not zero, or -1 */
    uint8_t digit; /* +-(2 * index + 1), as the index above a bit for minus */
    uint8_t width;
    int at; /* where the search for the digit after that starts */
    const uint8_t *scalar;
} ls_naf;

/* The scalar is in two's complement. `multiples` is a power of two, up to 64: how many odd
 * multiples the digits may ask for. */
void ls_naf_start(ls_naf *naf, const uint8_t *scalar, unsigned size, unsigned multiples);
void ls_naf_next(ls_naf *naf);
