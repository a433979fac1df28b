/* Private to the library: key objects. One starts with its kind and its version, and ends with the
 * CRC-32 of all the rest. Its size is even, and at most 514. */
#ifndef LS_KEY_OBJECT_H
#define LS_KEY_OBJECT_H

#include "limbsmith_internal.h"

/* Writes the kind, the version and the checksum. */
void ls_seal(void *key, size_t size, uint8_t kind);
/* Whether the checksum is right, and whether all three are. */
int ls_has_checksum(const void *key, size_t size);
int ls_is_sealed(const void *key, size_t size, uint8_t kind);

#endif
