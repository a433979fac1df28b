/* What a C library would bring, for the calls that a user's flags make the compiler emit.
 * It is linked only under --cflags: with our own flags, the library must need none of it.
 */
#include <stddef.h>
#include <stdint.h>

#define WEAK __attribute__((weak))

WEAK const uintptr_t __stack_chk_guard = (uintptr_t)0xD6A3FF00u;

WEAK void __stack_chk_fail(void)
{
    for (;;) {
    }
}

WEAK void *memmove(void *to, const void *from, size_t length)
{
    volatile uint8_t *t = to;
    const uint8_t *f = from;

    for (size_t i = 0; i < length; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : length - 1 - i;

        t[at] = f[at];
    }
    return to;
}

WEAK void *memcpy(void *to, const void *from, size_t length)
{
    return memmove(to, from, length);
}

WEAK void *memset(void *to, int byte, size_t length)
{
    for (volatile uint8_t *t = to; length; length--)
        *t++ = (uint8_t)byte;
    return to;
}
