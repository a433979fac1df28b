/* Sums of public multiples, by interleaved wNAF. The time depends on the inputs.
 *
 * A scalar may come as several short ones. Each of those has a lane: its digits, and the odd
 * multiples of its point. The base point's multiples are stored, and the others are made. A curve's
 * own file includes this, after it has defined:
 *
 *   CURVE(name)                that curve's kernel or type
 *   LANES                      the parts of a scalar
 *   BASE_MULTIPLES, MULTIPLES  the odd multiples in a lane: of the base point, and of the other
 *   lane                       a type with the array `multiple`
 *   entry                      a union with the members `cached` and `affine`
 */
#define LANE_BYTES (32 / LANES)

/* It spoils p. Until the last multiple is made, its place holds 2p. */
static void fill(lane *to, CURVE(extended) *p)
{
    CURVE(cached) *const last = &to->multiple[MULTIPLES - 1];
    const CURVE(cached) *step = to->multiple;

    LS_WATCHDOG();
    CURVE(cache)(to->multiple, p);
    if (MULTIPLES > 1)
        CURVE(double)(p, p);
    if (MULTIPLES > 2)
        CURVE(cache)(last, p);
    for (CURVE(cached) *next = to->multiple + 1; next <= last; next++, step = last) {
        CURVE(add)(p, p, step);
        CURVE(cache)(next, p);
    }
}

/* sum = k times the base point + l times the point of the lanes. */
static void interleave(CURVE(extended) *sum, const uint8_t k[32], const uint8_t l[32],
                       const lane lanes[LANES], entry *picked)
{
    ls_naf of_k[LANES], of_l[LANES];

    for (unsigned i = 0; i < LANES; i++) {
        ls_naf_start(&of_k[i], k + i * LANE_BYTES, LANE_BYTES, BASE_MULTIPLES);
        ls_naf_start(&of_l[i], l + i * LANE_BYTES, LANE_BYTES, MULTIPLES);
    }
    CURVE(neutral)(sum);
    for (int position = 8 * LANE_BYTES - 1, started = 0; position >= 0; position--) {
        ls_naf *a = of_k, *b = of_l;

        LS_WATCHDOG();
        if (started)
            CURVE(double)(sum, sum);
        for (unsigned i = 0; i < LANES; i++, a++, b++) {
            if (a->position == position) {
                const uint8_t digit = (uint8_t)(a->digit + i * 2 * BASE_MULTIPLES);

                CURVE(base_multiple)(&picked->affine, &digit);
                CURVE(add_affine)(sum, sum, &picked->affine);
                ls_naf_next(a);
                started = 1;
            }
            if (b->position == position) {
                const CURVE(cached) *multiple = &lanes[i].multiple[b->digit >> 1];
                const uint8_t minus = b->digit & 1;

                if (minus)
                    CURVE(signed)(&picked->cached, multiple, &minus);
                CURVE(add)(sum, sum, minus ? &picked->cached : multiple);
                ls_naf_next(b);
                started = 1;
            }
        }
    }
    LS_WATCHDOG();
}
