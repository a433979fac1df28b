/* The MSP430's memory map, its interrupts, and the loop that runs one call. */
#include "cpu.h"

#include <string.h>

#define SCRIBBLE 64 /* bytes that an interrupt's frame and its handler overwrite */

typedef enum { REFUSED, MEMORY, MULTIPLIER } region;

static int within(uint32_t address, uint32_t start, uint32_t end)
{
    return address >= start && address < end;
}

static unsigned word_at(const chip *c, uint16_t address)
{
    return c->call->memory[address] | (unsigned)c->call->memory[address + 1] << 8;
}

static region refuse(chip *c, const char *rule, uint16_t address)
{
    fail(c->m, rule, address);
    return REFUSED;
}

static region locate(chip *c, uint16_t address, unsigned size, int writes)
{
    const call *k = c->call;

    if (address & (size - 1))
        return refuse(c, "it makes an unaligned access", address);
    if (within(address, k->ram_start, k->ram_end)) {
        watch_access(c->m, address, size, writes, c->r[SP]);
        return MEMORY;
    }
    digest(&c->m->addresses, address);
    if (within(address, k->flash_start, k->flash_end))
        return writes ? refuse(c, "it writes to flash", address) : MEMORY;
    if (!within(address, k->multiplier_start, k->multiplier_start + multiplier_size(c)))
        return refuse(c, "it reaches outside the memory map", address);
    if (size == 1)
        return refuse(c, "byte access to the multiplier is not modelled", address);
    return MULTIPLIER;
}

unsigned fetch(chip *c)
{
    uint16_t address = c->r[PC];

    c->r[PC] += 2;
    if (address % 2 == 0 && within(address, c->call->flash_start, c->call->code_end))
        return word_at(c, address);
    fail(c->m, "it runs outside its code", address);
    return 0;
}

unsigned load(chip *c, uint16_t address, unsigned size, unsigned cycle)
{
    switch (locate(c, address, size, 0)) {
    case MEMORY:
        return size == 1 ? c->call->memory[address] : word_at(c, address);
    case MULTIPLIER:
        return multiplier_read(c, address - c->call->multiplier_start, c->clock + cycle);
    default:
        return 0;
    }
}

void store(chip *c, uint16_t address, unsigned size, unsigned value, unsigned cycle)
{
    region where = locate(c, address, size, 1);

    if (where == MULTIPLIER)
        multiplier_write(c, address - c->call->multiplier_start, value, c->clock + cycle);
    if (where == MEMORY)
        for (unsigned i = 0; i < size; i++)
            c->call->memory[address + i] = (uint8_t)(value >> 8 * i);
}

/* What a handler that multiplies leaves behind. The monitor has checked that sp is in the stack. */
static void interrupt(chip *c)
{
    uint8_t *top = c->call->memory + c->r[SP];

    scribble(c->m, top, c->r[SP], SCRIBBLE);
    push_register(c->m, top, c->r[SP], 4, c->r[SR], 2); /* below the return address */
    if (c->multiplier.mode != c->call->mode)
        fail(c->m, "an interrupt finds the multiplier's mode changed", c->m->pc);
    multiplier_scramble(c);
}

static void check_registers(chip *c)
{
    if (c->r[SP] % 2 || c->r[SP] > c->m->stack_top)
        fail(c->m, "the stack pointer is not fit for an interrupt", c->r[SP]);
    if (c->r[SR] & ~(CARRY | ZERO | NEGATIVE | GIE | OVERFLOW))
        fail(c->m, "it sets a low-power or reserved bit of the status register", c->m->pc);
}

void run(call *k, monitor *m)
{
    chip state = {.m = m, .call = k}, *c = &state;
    unsigned was_enabled = 0;
    uint64_t stretch = 0;

    memcpy(c->r, k->registers, sizeof c->r);
    multiplier_scramble(c);
    c->multiplier.mode = k->mode;
    k->masked = 0;
    while (c->r[PC] != k->home && !m->fault) {
        unsigned pc = c->r[PC], enabled = c->r[SR] & GIE;

        watch_instruction(m, pc, c->r[SP]);
        if (m->fault)
            break;
        if (m->interrupts && (enabled || was_enabled)) /* DINT acts one instruction late */
            interrupt(c);
        was_enabled = enabled;

        unsigned cycles = execute(c);
        c->clock += cycles;
        k->profile[k->owner[pc / 2]] += cycles;
        watch_cycles(m, cycles);
        check_registers(c);

        if (!enabled)
            stretch += cycles;
        else if (c->r[SR] & GIE) /* EINT acts late too, so a DINT straight after it ends nothing */
            stretch = 0;
        if (stretch > k->masked)
            k->masked = stretch;
    }
    multiplier_finish(c);
    memcpy(k->registers, c->r, sizeof c->r);
}
