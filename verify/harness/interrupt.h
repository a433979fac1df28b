/* What an interrupt does to the free stack, on every emulator. */
#ifndef INTERRUPT_H
#define INTERRUPT_H

#include "monitor.h"

/* Spoils `size` bytes below the stack pointer, which `top` points to in the host's copy of RAM.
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
