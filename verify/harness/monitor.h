/* What every emulator watches during one call. machine.py mirrors this struct. */
#ifndef MONITOR_H
#define MONITOR_H

#include <stdint.h>
#include <string.h>

#define MAX_SPANS 17

typedef struct {
    uint32_t start, end, writable;
} span;

typedef struct {
    /* Given. */
    uint32_t flash_start, flash_end;
    uint32_t code_start, code_end; /* the part of the flash that the image fills */
    uint32_t ram_start, ram_end;   /* the stack starts at the end */
    uint32_t home;                 /* the call returns here */
    span buffers[MAX_SPANS];
    uint32_t buffer_count;
    uint32_t stack_floor; /* the lowest address that the stack may reach */
    uint32_t interrupts;  /* whether to interrupt at every instruction */
    uint32_t marker;      /* the address of the watchdog's hook */
    uint64_t budget;      /* instructions */
    /* Found. */
    uint64_t gap, longest_gap; /* cycles since the marker was last passed, and the most */
    uint64_t masked;           /* the most cycles at a stretch with interrupts off */
    uint64_t path;      /* a digest of the instruction addresses, and of whatever sets their timing */
    uint64_t addresses; /* a digest of the data addresses */
    uint32_t lowest;    /* the lowest address that belonged to the stack at any time */
    uint32_t pc;        /* of the current instruction */
    uint32_t fault_address;
    char fault[96]; /* the first broken rule, or empty */
} monitor;

static inline int within(uint32_t address, uint32_t start, uint32_t end)
{
    return address - start < end - start;
}

static inline void digest(uint64_t *state, uint32_t word)
{
    *state = (*state ^ word) * 0x9E3779B97F4A7C15u;
    *state ^= *state >> 29;
}

/* Returns 0, which a caller may use in place of what it could not compute. */
static inline unsigned fail(monitor *m, const char *rule, uint32_t address)
{
    if (!*m->fault) {
        strncpy(m->fault, rule, sizeof m->fault - 1);
        m->fault_address = address;
    }
    return 0;
}

/* Before each instruction. `stack` is the lowest address that an interrupt would leave alone. */
static inline void watch_instruction(monitor *m, uint32_t pc, uint32_t stack)
{
    if (*m->fault)
        return;
    m->pc = pc;
    digest(&m->path, pc);
    if (stack < m->lowest)
        m->lowest = stack;
    if (stack < m->stack_floor)
        fail(m, "the stack outgrows the chip's RAM", stack);
    if (!m->budget--)
        fail(m, "it does not return", pc);
}

/* After each instruction, on an emulator that counts cycles as it goes. `masked` is the number of
 * cycles for which interrupts have now been off.
 */
static inline void watch_cycles(monitor *m, uint32_t cycles, uint64_t masked)
{
    if (masked > m->masked)
        m->masked = masked;
    m->gap = (m->pc == m->marker ? 0 : m->gap) + cycles;
    if (m->gap > m->longest_gap)
        m->longest_gap = m->gap;
}

/* For each access to RAM. For a push, `stack` is as it will be afterwards. */
static inline void watch_access(monitor *m, uint32_t address, uint32_t size, int writes,
                                uint32_t stack)
{
    digest(&m->addresses, address);
    if (address >= stack && address + size <= m->ram_end)
        return;
    for (uint32_t i = 0; i < m->buffer_count; i++) {
        const span *s = &m->buffers[i];
        if (address >= s->start && address + size <= s->end && (s->writable || !writes))
            return;
    }
    if (address >= m->stack_floor && address < stack)
        fail(m, "it keeps data below the stack pointer", address);
    else
        fail(m, writes ? "it writes outside its outputs" : "it reads outside its buffers", address);
}

/* An interrupt spoils `size` bytes below the stack pointer, which is `top` in the host's RAM.
 *
 * No step here loses what a byte held before. So if any one of a call's interrupts would have left
 * a secret behind, what all of them leave together depends on that secret too.
 */
static inline void scribble(const monitor *m, uint8_t *top, uint32_t stack, uint32_t size)
{
    const uint32_t room = stack - m->stack_floor;
    const uint8_t junk = (uint8_t)(m->pc >> 1 ^ 0x5A);

    for (uint8_t *byte = top - (room < size ? room : size); byte < top; byte++)
        *byte = (uint8_t)((*byte << 1 | *byte >> 7) + junk);
}

/* Mixes in a register that the core or an empty handler pushes, `depth` bytes down. */
static inline void push_register(const monitor *m, uint8_t *top, uint32_t stack, uint32_t depth,
                                 uint32_t value, unsigned size)
{
    for (unsigned i = 0; i < size && depth <= stack - m->stack_floor; i++)
        *(top - depth + i) ^= (uint8_t)(value >> 8 * i);
}

#endif
