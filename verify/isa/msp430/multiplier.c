/* The MSP430's multipliers, in their unsigned modes: MPY32, and the 16-bit one, which has the first
 * eight of its registers. A chip gives a wrong value for an early access. The model gives a fault.
 */
#include "cpu.h"

enum {
    MPY = 0x00, MAC = 0x04, OP2 = 0x08, RESLO = 0x0A, RESHI = 0x0C, SUMEXT = 0x0E,
    MPY32L = 0x10, MPY32H = 0x12, MAC32L = 0x18, MAC32H = 0x1A, OP2L = 0x20, OP2H = 0x22,
    RES0 = 0x24, RES1 = 0x26, RES2 = 0x28, RES3 = 0x2A, MPY32CTL0 = 0x2C
};

#define CARRY_OUT 4     /* its place in `ready`, after RES0 to RES3 */
#define UPPER_WORDS 0xC /* RES2 and RES3, in `undefined` */

/* Cycles from the write of the second operand until RES0 to RES3 and the carry are ready: SLAU367,
 * table 5-5. The manual's example of a wide product waits one cycle more than that table asks, so
 * each figure for a wide product, except RES0's, has a margin.
 */
#define MARGIN 1
#define WIDE(res0, res1, res2, res3, carry) \
    {res0, res1 + MARGIN, res2 + MARGIN, res3 + MARGIN, carry + MARGIN}

/* By the number of wide operands. RES2 and RES3 of a narrow product are never read. */
static const uint8_t AFTER_LOW[3][5] = {
    {3, 3, 3, 3, 3}, WIDE(3, 5, 6, 7, 7), WIDE(3, 8, 10, 11, 11)};
/* By whether the first operand is wide. */
static const uint8_t AFTER_HIGH[2][5] = {WIDE(0, 3, 4, 4, 4), WIDE(0, 3, 5, 6, 6)};

static unsigned refuse(chip *c, const char *rule, unsigned offset)
{
    return fail(c->m, rule, c->call->multiplier_start + offset);
}

static unsigned unmodelled(chip *c, unsigned offset)
{
    return refuse(c, "this use of the multiplier is not modelled", offset);
}

unsigned multiplier_size(const chip *c)
{
    return (c->call->extended ? MPY32CTL0 : SUMEXT) + 2;
}

static int is_ready(const multiplier *x, unsigned part, uint64_t now)
{
    return now >= x->ready[part] && (part == 0 || !x->awaits_high);
}

/* Which of RES0 to RES3 a result register is. */
static unsigned word_of(unsigned offset)
{
    return (offset - (offset < RES0 ? RESLO : RES0)) / 2;
}

static void delay(multiplier *x, const uint8_t cycles[5], uint64_t now)
{
    for (unsigned part = 0; part <= CARRY_OUT; part++)
        if (now + cycles[part] > x->ready[part])
            x->ready[part] = now + cycles[part];
}

static void accumulate(multiplier *x, uint64_t product)
{
    x->result += product;
    x->carry |= x->result < product;
}

/* A write of OP2 or OP2L: the first operand times the low word of the second. */
static void start(chip *c, unsigned offset, unsigned value, uint64_t now)
{
    multiplier *x = &c->multiplier;
    uint64_t product = (uint64_t)(x->first_is_wide ? x->first : x->first & 0xFFFF) * value;

    x->second = (x->second & 0xFFFF0000) | value;
    x->second_is_wide = x->awaits_high = offset == OP2L;
    int wide = x->first_is_wide + x->second_is_wide;
    if (x->accumulates && x->mode & (MPYFRAC | MPYSAT))
        refuse(c, "it accumulates under MPYFRAC or MPYSAT", offset);
    if (wide && x->accumulates && x->undefined)
        refuse(c, "it accumulates onto RES2 or RES3 of a 16-bit product", offset);
    if (!x->accumulates)
        x->result = 0;
    x->carry = !wide && ((x->result & 0xFFFFFFFF) + product) >> 32;
    x->undefined = wide ? 0 : UPPER_WORDS;
    if (wide)
        accumulate(x, product);
    else
        x->result += product;
    delay(x, AFTER_LOW[wide], now);
}

/* A write of OP2H: adds the first operand times the high word of the second. */
static void complete(chip *c, unsigned value, uint64_t now)
{
    multiplier *x = &c->multiplier;

    if (!x->awaits_high)
        refuse(c, "it writes OP2H without OP2L", OP2H);
    x->awaits_high = 0;
    x->second = (x->second & 0xFFFF) | (uint32_t)value << 16;
    accumulate(x, (uint64_t)(x->first_is_wide ? x->first : x->first & 0xFFFF) * value << 16);
    delay(x, AFTER_HIGH[x->first_is_wide], now);
}

void multiplier_write(chip *c, unsigned offset, unsigned value, uint64_t now)
{
    multiplier *x = &c->multiplier;

    /* No part is ready later than the carry. */
    if (offset != OP2H && !is_ready(x, CARRY_OUT, now))
        refuse(c, "it writes to the multiplier while a result is pending", offset);
    switch (offset) {
    case MPY: case MAC: case MPY32L: case MAC32L:
        x->first = (x->first & 0xFFFF0000) | value;
        x->first_is_wide = 0;
        x->accumulates = offset == MAC || offset == MAC32L;
        break;
    case MPY32H: case MAC32H:
        if (x->accumulates != (offset == MAC32H))
            refuse(c, "the halves of the multiplier's first operand differ in mode", offset);
        x->first = (x->first & 0xFFFF) | (uint32_t)value << 16;
        x->first_is_wide = 1;
        break;
    case OP2: case OP2L:
        start(c, offset, value, now);
        break;
    case OP2H:
        complete(c, value, now);
        break;
    case RESLO: case RESHI: case RES0: case RES1: case RES2: case RES3:
        x->result &= ~((uint64_t)0xFFFF << 16 * word_of(offset));
        x->result |= (uint64_t)value << 16 * word_of(offset);
        x->undefined &= ~(1u << word_of(offset));
        break;
    case MPY32CTL0:
        x->mode = value & MPY_MODES;
        x->carry = value & 1;
        x->accumulates = value >> 5 & 1;
        x->first_is_wide = value >> 6 & 1;
        x->second_is_wide = value >> 7 & 1;
        break;
    default:
        unmodelled(c, offset);
    }
}

static unsigned read_part(chip *c, unsigned part, unsigned offset, uint64_t now)
{
    const multiplier *x = &c->multiplier;

    if (!is_ready(x, part, now))
        return refuse(c, "it reads a result of the multiplier before it is ready", offset);
    if (offset != MPY32CTL0 && x->mode & (MPYFRAC | MPYSAT))
        return refuse(c, "it reads a result of the multiplier under MPYFRAC or MPYSAT", offset);
    if (x->undefined >> part & 1)
        return refuse(c, "it reads RES2 or RES3 of a 16-bit product", offset);
    return part == CARRY_OUT ? x->carry : (uint16_t)(x->result >> 16 * part);
}

unsigned multiplier_read(chip *c, unsigned offset, uint64_t now)
{
    const multiplier *x = &c->multiplier;

    switch (offset) {
    case MPY: case MAC: case MPY32L: case MAC32L:
        return x->first & 0xFFFF;
    case MPY32H: case MAC32H:
        return x->first >> 16;
    case OP2: case OP2L:
        return x->second & 0xFFFF;
    case OP2H:
        return x->second >> 16;
    case RESLO: case RESHI: case RES0: case RES1: case RES2: case RES3:
        return read_part(c, word_of(offset), offset, now);
    case SUMEXT:
        return read_part(c, CARRY_OUT, offset, now);
    case MPY32CTL0: /* MPYC, the modes, the upper bit of MPYM, MPYOP1_32 and MPYOP2_32 */
        return read_part(c, CARRY_OUT, offset, now) | x->mode |
               (unsigned)(x->accumulates << 5 | x->first_is_wide << 6 | x->second_is_wide << 7);
    default:
        return unmodelled(c, offset);
    }
}

/* The junk depends only on the time, so that it hides no secret and adds none. */
void multiplier_scramble(chip *c)
{
    multiplier *x = &c->multiplier;
    uint64_t junk = c->clock;

    digest(&junk, 0x5EED5EED);
    x->result = junk;
    digest(&junk, 0x5EED5EED);
    x->first = (uint32_t)junk;
    x->second = (uint32_t)(junk >> 32);
    x->carry = (unsigned)(x->result >> 63);
}

void multiplier_finish(chip *c)
{
    const multiplier *x = &c->multiplier;
    uint64_t operands = x->first | (uint64_t)x->second << 32, result = x->result;

    if (x->awaits_high)
        refuse(c, "it returns between the writes of OP2L and OP2H", OP2H);
    if (x->mode != c->call->mode)
        refuse(c, "it does not keep the multiplier's mode", MPY32CTL0);
    if (!c->call->extended) { /* the 16-bit multiplier has no upper halves */
        operands &= 0x0000FFFF0000FFFF;
        result &= 0xFFFFFFFF;
    }
    for (unsigned i = 0; i < 4; i++) {
        c->call->multiplier[i] = (uint16_t)(operands >> 16 * i);
        c->call->multiplier[4 + i] = (uint16_t)(result >> 16 * i);
    }
    c->call->multiplier[8] = (uint16_t)x->carry;
}
