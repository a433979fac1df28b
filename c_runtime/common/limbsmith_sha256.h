/* Private to the library: more of SHA-256. */
#include "limbsmith_internal.h"

/* The hash of one string followed by another. LS_FAULT, with zeros: the build's own hash failed. */
ls_status ls_sha256_of_two(uint8_t digest[32], const uint8_t *head, size_t head_length,
                           const uint8_t *data, size_t length);
