/* Private to the library: whether two of a caller's buffers share a byte. */
#ifndef LS_OVERLAP_H
#define LS_OVERLAP_H

#include <stddef.h>
#include <stdint.h>

/* C orders only pointers into one object, so this compares integers. Neither size is 0. */
static inline int ls_overlap(const void *a, size_t a_size, const void *b, size_t b_size)
{
    const uintptr_t from = (uintptr_t)a, to = (uintptr_t)b;

    return (uintptr_t)(to - from) < a_size || (uintptr_t)(from - to) < b_size;
}

#endif
