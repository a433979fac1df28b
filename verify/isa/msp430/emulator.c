/* Runs one call on the MSP430 under the monitor, with interrupts if they are asked for. */
#include "cpu.h"

#define SCRIBBLE 64 /* bytes that an interrupt's frame and its handler overwrite */

void observe(chip *c, uint16_t address, unsigned size, int writes, unsigned value)
{
    (void)value;
    if (within(address, c->m->ram_start, c->m->ram_end))
        watch_access(c->m, address, size, writes, c->r[SP]);
    else
        digest(&c->m->addresses, address);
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
    if (c->r[SP] % 2 || c->r[SP] > c->m->ram_end)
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
    while (c->r[PC] != m->home && !*m->fault) {
        unsigned pc = c->r[PC], enabled = c->r[SR] & GIE;

        watch_instruction(m, pc, c->r[SP]);
        if (*m->fault)
            break;
        if (m->interrupts && (enabled || was_enabled)) /* DINT acts one instruction late */
            interrupt(c);
        was_enabled = enabled;

        unsigned cycles = execute(c);
        c->clock += cycles;
        k->profile[k->owner[pc / 2]] += cycles;
        check_registers(c);

        if (!enabled)
            stretch += cycles;
        else if (c->r[SR] & GIE) /* EINT acts late too, so a DINT straight after it ends nothing */
            stretch = 0;
        watch_cycles(m, cycles, stretch);
    }
    multiplier_finish(c);
    memcpy(k->registers, c->r, sizeof c->r);
}
