/* FourQlib's source of random bytes, over that of harness.c. It takes no context, so it finds one at
 * the address CONTEXT, or on the host in a global.
 */
#include <stddef.h>
#include <stdint.h>

int harness_rng(void *context, uint8_t *out, size_t length);
int random_bytes(unsigned char *out, unsigned int length);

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

__attribute__((noinline)) int random_bytes(unsigned char *out, unsigned int length)
{
    return !harness_rng(CONTEXT, out, length);
}
