/* The MSP430's instructions and their cycles: the base set, and six of the MSP430X's. */
#include "cpu.h"

enum { MOV = 4, ADD, ADDC, SUBC, SUB, CMP, DADD, BIT, BIC, BIS, XOR, AND };
enum { RRC, SWPB, RRA, SXT, PUSH, CALL };
enum { RRCM, RRAM, RLAM, RRUM };

/* A CONSTANT comes from the constant generators. Symbolic mode is INDEXED from the pc. */
typedef enum { REGISTER, CONSTANT, INDIRECT, INCREMENT, IMMEDIATE, INDEXED, ABSOLUTE, MODES } mode;

typedef struct {
    uint8_t to_register[MODES], to_pc[MODES], to_memory[MODES];
    uint8_t saving; /* of MOV, BIT and CMP to memory */
    uint8_t shift[MODES], push[MODES], call[MODES];
} timing;

static const timing CLASSIC = {
    /*              Rn CG @Rn + #N x() & */
    .to_register = {1, 1, 2, 2, 2, 3, 3},
    .to_pc =       {2, 2, 3, 3, 3, 3, 3},
    .to_memory =   {4, 4, 5, 5, 5, 6, 6},
    .shift =       {1, 0, 3, 3, 0, 4, 4},
    .push =        {3, 3, 4, 5, 4, 5, 5},
    .call =        {4, 4, 4, 5, 5, 5, 5},
    .saving = 0,
};

static const timing CPUX = {
    .to_register = {1, 1, 2, 2, 2, 3, 3},
    .to_pc =       {3, 3, 4, 4, 3, 5, 5},
    .to_memory =   {4, 4, 5, 5, 5, 6, 6},
    .shift =       {1, 0, 3, 3, 0, 4, 4},
    .push =        {3, 3, 3, 3, 3, 4, 4},
    .call =        {4, 4, 4, 4, 4, 5, 6},
    .saving = 1,
};

typedef struct {
    mode mode;
    uint16_t place; /* the register's number, or the address */
    unsigned value;
} operand;

static const timing *timing_of(const chip *c)
{
    return c->call->extended ? &CPUX : &CLASSIC;
}

static unsigned mask_of(unsigned size)
{
    return size == 1 ? 0xFF : 0xFFFF;
}

static unsigned sign_of(unsigned size)
{
    return size == 1 ? 0x80 : 0x8000;
}

static unsigned unknown(chip *c)
{
    return fail(c->m, "the instruction is not one that the model has for this core", c->m->pc);
}

static uint16_t indexed_address(chip *c, unsigned number)
{
    unsigned base = number == SR ? 0 : c->r[number];
    return (uint16_t)(base + fetch(c));
}

/* The read takes the cycle after the words that it needs: the opcode, and an index if any. */
static operand read_source(chip *c, unsigned number, unsigned as, unsigned size)
{
    static const uint16_t generated[2][4] = {{0, 0, 4, 8}, {0, 1, 2, 0xFFFF}};
    operand o = {REGISTER, (uint16_t)number, c->r[number]};

    if (number == CG || (number == SR && as >= 2)) {
        o.mode = CONSTANT;
        o.value = generated[number - SR][as];
    } else if (as == 1) {
        o.mode = number == SR ? ABSOLUTE : INDEXED;
        o.place = indexed_address(c, number);
        o.value = load(c, o.place, size, 3);
    } else if (as == 3 && number == PC) {
        o.mode = IMMEDIATE;
        o.value = fetch(c);
    } else if (as >= 2) {
        o.mode = as == 2 ? INDIRECT : INCREMENT;
        o.place = c->r[number];
        o.value = load(c, o.place, size, 2);
        if (o.mode == INCREMENT)
            c->r[number] += number == SP ? 2 : size;
    }
    o.value &= mask_of(size);
    return o;
}

static void set_register(chip *c, unsigned number, unsigned value)
{
    if (number != CG)
        c->r[number] = (uint16_t)value;
}

static void push(chip *c, unsigned value, unsigned size, unsigned cycle)
{
    c->r[SP] -= 2;
    store(c, c->r[SP], size, value, cycle);
}

static unsigned pop(chip *c, unsigned cycle)
{
    unsigned value = load(c, c->r[SP], 2, cycle);
    c->r[SP] += 2;
    return value;
}

/* Sets all four flags, and returns the result cut to its size. */
static unsigned flag(chip *c, unsigned result, unsigned size, unsigned carry, unsigned overflow)
{
    result &= mask_of(size);
    c->r[SR] &= (uint16_t)~(CARRY | ZERO | NEGATIVE | OVERFLOW);
    c->r[SR] |= (carry ? CARRY : 0) | (result ? 0 : ZERO) |
                (result & sign_of(size) ? NEGATIVE : 0) | (overflow ? OVERFLOW : 0);
    return result;
}

static unsigned add(chip *c, unsigned a, unsigned b, unsigned carry, unsigned size)
{
    unsigned sum = a + b + carry;
    return flag(c, sum, size, sum > mask_of(size), (a ^ sum) & (b ^ sum) & sign_of(size));
}

static unsigned add_decimal(chip *c, unsigned a, unsigned b, unsigned carry, unsigned size)
{
    unsigned sum = 0;

    for (unsigned shift = 0; shift < 8 * size; shift += 4) {
        unsigned digit = (a >> shift & 15) + (b >> shift & 15) + carry;
        carry = digit > 9;
        sum |= ((digit - 10 * carry) & 15) << shift;
    }
    return flag(c, sum, size, carry, 0);
}

static unsigned compute(chip *c, unsigned opcode, unsigned source, unsigned old, unsigned size)
{
    unsigned carry = c->r[SR] & CARRY, inverse = source ^ mask_of(size);

    switch (opcode) {
    case MOV:
        return source;
    case ADD:
        return add(c, old, source, 0, size);
    case ADDC:
        return add(c, old, source, carry, size);
    case SUBC:
        return add(c, old, inverse, carry, size);
    case SUB:
    case CMP:
        return add(c, old, inverse, 1, size);
    case DADD:
        return add_decimal(c, old, source, carry, size);
    case BIC:
        return old & inverse;
    case BIS:
        return old | source;
    case XOR:
        return flag(c, old ^ source, size, old ^ source, old & source & sign_of(size));
    default: /* AND and BIT */
        return flag(c, old & source, size, old & source, 0);
    }
}

static unsigned two_operands(chip *c, unsigned word)
{
    const timing *t = timing_of(c);
    unsigned opcode = word >> 12, number = word & 15, size = word & 0x40 ? 1 : 2;
    int writes = opcode != CMP && opcode != BIT;
    operand source = read_source(c, word >> 8 & 15, word >> 4 & 3, size);

    if (!(word & 0x80)) {
        unsigned result = compute(c, opcode, source.value, c->r[number] & mask_of(size), size);
        if (writes)
            set_register(c, number, result);
        return (number == PC ? t->to_pc : t->to_register)[source.mode];
    }
    if (number == CG)
        return unknown(c);

    uint16_t address = indexed_address(c, number);
    unsigned full = t->to_memory[source.mode];
    unsigned cycles = opcode == MOV || !writes ? full - t->saving : full;
    unsigned old = opcode == MOV ? 0 : load(c, address, size, full - 1);
    unsigned result = compute(c, opcode, source.value, old, size);
    if (writes)
        store(c, address, size, result, cycles);
    return cycles;
}

static unsigned shift_right(chip *c, unsigned value, unsigned top, unsigned size)
{
    return flag(c, value >> 1 | (top ? sign_of(size) : 0), size, value & 1, 0);
}

static unsigned shift(chip *c, unsigned opcode, unsigned value, unsigned size)
{
    switch (opcode) {
    case RRC:
        return shift_right(c, value, c->r[SR] & CARRY, size);
    case RRA:
        return shift_right(c, value, value & sign_of(size), size);
    case SWPB:
        return (value << 8 | value >> 8) & 0xFFFF;
    default: /* SXT */
        return flag(c, ((value & 0xFF) ^ 0x80) - 0x80, size, value & 0xFF, 0);
    }
}

static unsigned one_operand(chip *c, unsigned word)
{
    const timing *t = timing_of(c);
    unsigned opcode = word >> 7 & 7, size = word & 0x40 ? 1 : 2;

    if (size == 1 && (opcode == SWPB || opcode == SXT || opcode == CALL))
        return unknown(c);

    operand o = read_source(c, word & 15, word >> 4 & 3, size);
    if (opcode == PUSH) {
        if (!c->call->extended && o.mode == CONSTANT && o.place == SR)
            fail(c->m, "the classic core cannot push a generated 4 or 8 (erratum CPU4)", c->m->pc);
        push(c, o.value, size, t->push[o.mode]);
        return t->push[o.mode];
    }
    if (opcode == CALL) {
        push(c, c->r[PC], 2, t->call[o.mode]);
        c->r[PC] = (uint16_t)o.value;
        return t->call[o.mode];
    }
    if (o.mode == CONSTANT || o.mode == IMMEDIATE)
        return unknown(c);

    unsigned result = shift(c, opcode, o.value, size);
    if (o.mode == REGISTER)
        set_register(c, o.place, result);
    else
        store(c, o.place, size, result, t->shift[o.mode]);
    return t->shift[o.mode];
}

static unsigned return_from_interrupt(chip *c)
{
    c->r[SR] = (uint16_t)pop(c, 2);
    c->r[PC] = (uint16_t)pop(c, 3);
    return 5;
}

static unsigned jump(chip *c, unsigned word)
{
    unsigned sr = c->r[SR], less = !(sr & NEGATIVE) != !(sr & OVERFLOW);
    /*                       JNE           JEQ        JNC            JC */
    const unsigned taken[8] = {!(sr & ZERO), sr & ZERO, !(sr & CARRY), sr & CARRY,
    /*                       JN             JGE    JL    JMP */
                               sr & NEGATIVE, !less, less, 1};

    if (taken[word >> 10 & 7])
        c->r[PC] += (uint16_t)(2 * (((word & 0x3FF) ^ 0x200) - 0x200));
    return 2;
}

/* RRCM.W, RRAM.W, RLAM.W and RRUM.W */
static unsigned shift_many(chip *c, unsigned word)
{
    unsigned count = (word >> 10 & 3) + 1, opcode = word >> 8 & 3, number = word & 15;
    unsigned value = c->r[number];

    if (number <= CG)
        return unknown(c);
    for (unsigned i = 0; i < count; i++) {
        if (opcode == RLAM)
            value = flag(c, value << 1, 2, value >> 15, 0);
        else if (opcode == RRUM)
            value = shift_right(c, value, 0, 2);
        else
            value = shift(c, opcode == RRCM ? RRC : RRA, value, 2);
    }
    set_register(c, number, value);
    return count;
}

/* PUSHM.W encodes its highest register and POPM.W its lowest. */
static unsigned move_many(chip *c, unsigned word)
{
    int count = (int)(word >> 4 & 15) + 1, first = (int)(word & 15), pops = (word & 0x200) != 0;
    int lowest = pops ? first : first - count + 1;

    if (lowest <= CG || lowest + count > 16)
        return unknown(c);
    for (int i = 0; i < count; i++) {
        if (pops)
            c->r[first + i] = (uint16_t)pop(c, 2 + (unsigned)i);
        else
            push(c, c->r[first - i], 2, 3 + (unsigned)i);
    }
    return 2 + (unsigned)count;
}

unsigned execute(chip *c)
{
    unsigned word = fetch(c);

    if (word >= 0x4000)
        return two_operands(c, word);
    if (word >= 0x2000)
        return jump(c, word);
    if (word >= 0x1000 && word < 0x1300)
        return one_operand(c, word);
    if (word == 0x1300)
        return return_from_interrupt(c);
    if (c->call->extended && (word & 0xF0F0) == 0x0050)
        return shift_many(c, word);
    if (c->call->extended && (word & 0xFD00) == 0x1500)
        return move_many(c, word);
    return unknown(c);
}
