/* The CPU and the multiplier of the emulator, on a bus with a probe. `ram` is all 64 KiB. */
#include "cpu.h"

#include <string.h>

#include "../../lab/core.h"

/* What lasts from one run to the next. */
typedef struct {
    uint16_t r[16], bus;
    uint64_t clock;
    multiplier multiplier;
} saved;

typedef struct {
    chip chip; /* first, so that the CPU's pointer to it leads here */
    const board *board;
    uint8_t *ram;
    unsigned bus, distance;
    int leak;
} probed;

static unsigned over_bus(probed *x, unsigned value)
{
    x->leak += __builtin_popcount(value ^ (x->bus & x->distance));
    return x->bus = value;
}

static unsigned read_at(const uint8_t *bytes, unsigned size)
{
    return size == 1 ? bytes[0] : bytes[0] | (unsigned)bytes[1] << 8;
}

static unsigned read_flash(chip *c, uint16_t address, unsigned size)
{
    const board *b = ((probed *)c)->board;

    if (address - b->flash_start < b->flash_size && !(address & (size - 1)))
        return read_at(b->flash + (address - b->flash_start), size);
    fail(c->m, "it reaches outside the memory map", address);
    return 0;
}

static int in_ram(const board *b, uint16_t address, unsigned size)
{
    return address - b->ram_start < b->ram_size && !(address & (size - 1));
}

unsigned fetch(chip *c)
{
    c->r[PC] += 2;
    return read_flash(c, c->r[PC] - 2, 2);
}

unsigned load(chip *c, uint16_t address, unsigned size, unsigned cycle)
{
    probed *x = (probed *)c;
    unsigned offset = address - x->board->multiplier;

    if (in_ram(x->board, address, size))
        return over_bus(x, read_at(x->ram + address, size));
    if (offset < multiplier_size(c))
        return over_bus(x, multiplier_read(c, offset, c->clock + cycle));
    return over_bus(x, read_flash(c, address, size));
}

void store(chip *c, uint16_t address, unsigned size, unsigned value, unsigned cycle)
{
    probed *x = (probed *)c;
    unsigned offset = address - x->board->multiplier;

    over_bus(x, value);
    if (in_ram(x->board, address, size))
        for (unsigned i = 0; i < size; i++)
            x->ram[address + i] = (uint8_t)(value >> 8 * i);
    else if (offset < multiplier_size(c))
        multiplier_write(c, offset, value, c->clock + cycle);
    else
        fail(c->m, "it reaches outside the memory map", address);
}

/* A bit for each of r4 to r15 that the instruction writes. */
static unsigned written_by(unsigned word)
{
    unsigned last = 1u << (word & 15), mode = word >> 4 & 3, written = 0;

    if (word >= 0x4000) /* CMP and BIT have no result */
        written = (word & 0x80 || (word & 0xD000) == 0x9000 ? 0 : last) |
                  (mode == 3) << (word >> 8 & 15);
    else if (word >= 0x1000 && word < 0x1300) /* nor have PUSH and CALL */
        written = mode == 3 || (mode == 0 && word < 0x1200) ? last : 0;
    else if ((word & 0xFF00) == 0x1700) /* POPM */
        written = ((2u << (word >> 4 & 15)) - 1) * last;
    else if (word < 0x1000) /* RRCM and its kin */
        written = last;
    return written & 0xFFF0;
}

/* An ls_rng: fills r14 bytes at r13, and returns 0. */
static void serve_random(probed *x, progress *at)
{
    uint16_t *r = x->chip.r;

    for (unsigned i = 0; i < r[14]; i++)
        x->ram[(uint16_t)(r[13] + i)] = draw(at->random);
    r[12] = 0;
    r[PC] = (uint16_t)read_at(x->ram + (r[SP] & ~1), 2);
    r[SP] += 2;
}

stop run(const board *b, progress *at, void *registers, void *ram, uint64_t count, const probe *p)
{
    saved *s = registers;
    monitor m = {0};
    call k = {.multiplier_start = b->multiplier, .extended = b->variant};
    probed x = {{&m, &k, {0}, s->clock, s->multiplier}, b, ram, s->bus, p ? p->distance : 0, 0};
    chip *c = &x.chip;
    uint64_t done = 0;
    stop why = PAUSED;

    memcpy(c->r, s->r, sizeof c->r);
    for (c->r[PC] = (uint16_t)at->pc;; done++) {
        if (c->r[PC] == b->source)
            serve_random(&x, at);
        at->pc = m.pc = c->r[PC];
        if (m.pc - b->flash_start >= b->image_size)
            why = m.pc == b->home ? RETURNED : BAD_JUMP;
        if (why || done == count)
            break;
        if (p)
            memcpy(s->r, c->r, sizeof c->r);
        x.leak = 0;
        c->clock += execute(c);
        if (m.fault) {
            why = m.fault_address == m.pc ? BAD_INSTRUCTION : BAD_ACCESS;
            break;
        }
        if (!p)
            continue;
        for (unsigned list = written_by(read_flash(c, (uint16_t)m.pc, 2)); list; list &= list - 1) {
            int number = __builtin_ctz(list);
            x.leak += __builtin_popcount(c->r[number] ^ (s->r[number] & x.distance));
        }
        p->path[done] = m.pc, p->samples[done] = (int16_t)x.leak;
    }
    memcpy(s->r, c->r, sizeof c->r);
    s->bus = (uint16_t)x.bus, s->clock = c->clock, s->multiplier = c->multiplier;
    at->executed += done;
    return why;
}
