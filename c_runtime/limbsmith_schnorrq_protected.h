/* Private to the library: the steps of protected signing. */
#ifndef LS_SCHNORRQ_PROTECTED_H
#define LS_SCHNORRQ_PROTECTED_H

#include "limbsmith_fourq_creation.h"
#include "limbsmith_signatures.h"

typedef struct {
    /* First, so that its address is one step from the stack pointer. A skipped first step of two
     * could leave it pointing into the caller's buffers. */
    ls_fourq_work work;
    uint8_t digest[64], challenge[64], made[2][64];
    volatile size_t length[2];
    const uint8_t *volatile msg[2];
} ls_schnorrq_work;

/* A signing function's first act. Each pass has its own copy, or one fault could cut the message
 * short for both. */
#define LS_NOTE_MESSAGE(s, bytes, size) \
    ((s).length[0] = (size), (s).msg[0] = (bytes), (s).length[1] = (size), (s).msg[1] = (bytes))

/* Fills the shares and the prefix from the seed. */
ls_status ls_schnorrq_expand(ls_schnorrq_work *s, ls_schnorrq_protected_key *key,
                             const uint8_t seed[32]);
/* LS_FAULT unless hashing the seed again bears them out. */
ls_status ls_schnorrq_check_expansion(ls_schnorrq_work *s, const ls_schnorrq_protected_key *key,
                                      const uint8_t seed[32]);
#define LS_EXPAND_STEPS LS_SPLIT_STEPS /* of the two together */

/* s->digest = the nonce of pass 0 or 1. */
ls_status ls_schnorrq_nonce(ls_schnorrq_work *s, const ls_schnorrq_protected_key *key,
                            unsigned pass);
/* The key must have its checksum, and the first nonce must have been made. */
ls_status ls_schnorrq_sign_twice(ls_schnorrq_work *s, uint8_t sig[64],
                                 const ls_schnorrq_protected_key *key);
/* Reads the signature back. */
ls_status ls_schnorrq_confirm(ls_schnorrq_work *s, const uint8_t sig[64]);
#define LS_SIGN_STEPS (1 + 2 * (1 + LS_BASE_STEPS + 1) + 2) /* of the two together */

#endif
