/* Prints the cycles that each FourQ function takes, by the core's own counter, to set beside those
 * of `limbsmith bench`. The model has no wait states, and at 16 MHz nor has the flash.
 *
 * This has never run on a board.
 */
#include "board.h"
#include "limbsmith.h"

#define FLASH_ACR REGISTER(0x40023C00)
#define DEMCR REGISTER(0xE000EDFC)
#define DWT_CTRL REGISTER(0xE0001000)
#define DWT_CYCCNT REGISTER(0xE0001004)

enum { TRCENA = BIT(24), CYCCNTENA = BIT(0) };

/* Not a secret, and never to be used as one. No function's time depends on it. */
static const uint8_t scalar[32] = "a public value, only for timing";

static void report(const char *function, ls_status status, uint32_t cycles)
{
    serial_print(function);
    serial_print(" ");
    if (status == LS_OK)
        serial_print_number(cycles);
    else
        serial_print("failed");
    serial_print("\n");
}

/* The count includes the call itself, which is under 20 cycles. */
#define MEASURE(function, ...)                         \
    do {                                               \
        uint32_t start = DWT_CYCCNT;                   \
        ls_status status = function(__VA_ARGS__);      \
        report(#function, status, DWT_CYCCNT - start); \
    } while (0)

int main(void)
{
    static uint8_t key[32], point[64], out[64];

    FLASH_ACR = 0; /* no wait states, prefetch or caches, whatever a flashing tool left */
    DEMCR |= TRCENA;
    DWT_CTRL |= CYCCNTENA;
    serial_start();
    if (ls_self_test() != LS_OK) {
        serial_print("the self-test failed\n");
        return 1;
    }
    MEASURE(ls_fourq_public_key, key, scalar);
    MEASURE(ls_fourq_ecdh, out, scalar, key);
    MEASURE(ls_fourq_public_key64, point, scalar);
    MEASURE(ls_fourq_ecdh64, out, scalar, point);
    MEASURE(ls_fourq_mul_base, point, scalar);
    MEASURE(ls_fourq_mul, out, scalar, point);
    MEASURE(ls_fourq_mul_unchecked, out, scalar, point);
    return 0;
}
