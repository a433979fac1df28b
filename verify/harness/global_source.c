/* Sources of random bytes that a library calls by name, over the source of harness.c. They take no
 * context, so they find one at the address CONTEXT, or on the host in a global. chip.py adds a line
 * SOURCE(name) for each.
 */
#include <stddef.h>
#include <stdint.h>

int harness_rng(void *context, uint8_t *out, size_t length);

extern uint8_t free_ram[]; /* from the linker: the start of RAM, after any constants */

#ifndef CONTEXT
typedef struct {
    uint32_t words[6];
} context;

static context kept;
#define CONTEXT (&kept)

void harness_set_source(const context *given)
{
    kept = *given;
}
#endif

#define SOURCE(name)                                                            \
    __attribute__((noinline)) int name(unsigned char *out, unsigned int length) \
    {                                                                           \
        return !harness_rng(CONTEXT, out, length);                              \
    }
