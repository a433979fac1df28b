#include "limbsmith_internal.h"

/* Only bytes can clear any object within C's rules, whatever the size and alignment of a limb. */
#ifdef LS_PORTABLE
typedef uint8_t unit;
#else
typedef ls_limb unit;
#endif

void ls_wipe(void *object, size_t size)
{
    volatile unit *limb = object;
    volatile unit *const end = limb + size / sizeof(unit);

    /* Four at a time, since the loop's own instructions cost more than a store. */
    for (; end - limb >= 4; limb += 4) {
        limb[0] = 0;
        limb[1] = 0;
        limb[2] = 0;
        limb[3] = 0;
    }
    while (limb != end)
        *limb++ = 0;
}

ls_status ls_erase(ls_status status, void *bytes, size_t size)
{
    volatile uint8_t *byte = bytes;

    while (size--)
        *byte++ = 0;
    return status;
}
