/* The low 32 bits of a product, which the bundled Clang calls and does not bring. */
#include <stdint.h>

static inline uint32_t bytes(uint8_t x, uint8_t y)
{
    return (uint16_t)((uint16_t)x * y);
}

uint32_t __mulsi3(uint32_t x, uint32_t y)
{
    const uint16_t x0 = (uint16_t)x, y0 = (uint16_t)y;
    const uint16_t upper = (uint16_t)(x >> 16) * y0 + (uint16_t)(y >> 16) * x0;
    const uint32_t outer = bytes((uint8_t)x0, (uint8_t)y0) | (bytes(x0 >> 8, y0 >> 8) + upper) << 16;

    return outer + ((bytes((uint8_t)x0, y0 >> 8) + bytes(x0 >> 8, (uint8_t)y0)) << 8);
}
