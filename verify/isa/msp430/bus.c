/* The MSP430's memory map. Whoever runs the CPU is shown each access, through `observe`. */
#include "cpu.h"

static unsigned read_at(const uint8_t *bytes, unsigned size)
{
    return size == 1 ? bytes[0] : bytes[0] | (unsigned)bytes[1] << 8;
}

static int is_aligned(chip *c, uint16_t address, unsigned size)
{
    return !(address & (size - 1)) || fail(c->m, "it makes an unaligned access", address);
}

/* The multiplier is all that there is besides the RAM and the flash. */
static int reaches_multiplier(chip *c, uint16_t address, unsigned size)
{
    if (address - c->call->multiplier_start >= multiplier_size(c))
        return fail(c->m, "it reaches outside the memory map", address);
    return size == 2 || fail(c->m, "byte access to the multiplier is not modelled", address);
}

unsigned fetch(chip *c)
{
    uint16_t address = c->r[PC];

    c->r[PC] += 2;
    if (address % 2 || !within(address, c->m->flash_start, c->m->code_end))
        return fail(c->m, "it runs outside its code", address);
    return read_at(c->call->flash + (address - c->m->flash_start), 2);
}

unsigned load(chip *c, uint16_t address, unsigned size, unsigned cycle)
{
    const monitor *m = c->m;
    unsigned value = 0;

    if (!is_aligned(c, address, size))
        return 0;
    if (within(address, m->ram_start, m->ram_end))
        value = read_at(c->call->memory + address, size);
    else if (within(address, m->flash_start, m->flash_end))
        value = read_at(c->call->flash + (address - m->flash_start), size);
    else if (reaches_multiplier(c, address, size))
        value = multiplier_read(c, address - c->call->multiplier_start, c->clock + cycle);
    observe(c, address, size, 0, value);
    return value;
}

void store(chip *c, uint16_t address, unsigned size, unsigned value, unsigned cycle)
{
    const monitor *m = c->m;

    if (!is_aligned(c, address, size))
        return;
    if (within(address, m->ram_start, m->ram_end))
        for (unsigned i = 0; i < size; i++)
            c->call->memory[address + i] = (uint8_t)(value >> 8 * i);
    else if (within(address, m->flash_start, m->flash_end))
        fail(c->m, "it writes to flash", address);
    else if (reaches_multiplier(c, address, size))
        multiplier_write(c, address - c->call->multiplier_start, value, c->clock + cycle);
    observe(c, address, size, 1, value);
}
