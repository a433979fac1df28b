#include "limbsmith_internal.h"

static void fill(volatile uint8_t *bytes)
{
    for (unsigned value = 1; value != 1 + 7 * 32; value += 7)
        *bytes++ = (uint8_t)value;
}

/* If tables are read from blank memory, so are the known answers, and a blank result matches them.
 * No right answer is one byte repeated. */
static int is_blank(const volatile uint8_t *bytes)
{
    const uint8_t first = bytes[0];

    for (unsigned i = 1; i < 32; i++)
        if (bytes[i] != first)
            return 0;
    return 1;
}

ls_status ls_self_test(void)
{
    uint8_t result[32];

#define RUN(test, index)                                        \
    fill(result);                                               \
    test(result);                                               \
    if (is_blank(result) || !ls_is_known_answer(result, index)) \
        return LS_FAULT;
    LS_SELF_TESTS(RUN)
    return LS_OK;
}
