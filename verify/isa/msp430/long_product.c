/* The low 32 bits of a product, which the bundled Clang calls and does not bring. It uses the
 * 16-bit multiplier of an MSP430FR5969, and does not guard that against interrupts. */
#include <stdint.h>

#define PORT(offset) (*(volatile uint16_t *)(0x04C0 + (offset)))
#define MPY PORT(0x00)
#define MAC PORT(0x04)
#define OP2 PORT(0x08)
#define RESLO PORT(0x0A)
#define RESHI PORT(0x0C)

uint32_t __mspabi_mpyl(uint32_t x, uint32_t y)
{
    MPY = (uint16_t)x;
    OP2 = (uint16_t)y;
    const uint16_t low = RESLO;

    RESLO = RESHI;
    MAC = (uint16_t)x;
    OP2 = (uint16_t)(y >> 16);
    MAC = (uint16_t)(x >> 16);
    OP2 = (uint16_t)y;
    return (uint32_t)RESLO << 16 | low;
}
