/* Private to the library: protected X25519 for a key that is used again and again.
 *
 * The clamped scalar is k = 8κ. The key object holds f, κ/f, a point R and S = −kR. An exchange
 * draws r, and finds kP as r·((κ/r)·8(P + R)) + S.
 */
#ifndef LS_X25519_STATIC_H
#define LS_X25519_STATIC_H

#include "limbsmith_x25519_protected.h"

#define KIND 5
#define LONG_BITS 253 /* of a residue modulo the order */
#define SHORT_BITS 64
#define SMALL_BITS 8
#define COFACTOR_BITS 4

enum { R, S };

typedef struct {
    ls_x25519_work w; /* w.ladder.u is the point in hand, u */
    ls_x25519_whole peer, addend;
    uint8_t factor[32]; /* r, where w.scalar is κ/r; or another factor before those are made */
    ls_x25519_static_key key, *stored; /* the one in hand, and the caller's */
} ls_static_state;

/* u = k·u, for any k of that many bits. */
ls_status ls_static_multiply(ls_static_state *s, const uint8_t k[32], unsigned bits);
#define MULTIPLY_STEPS(bits) (1 + LS_CLIMB_STEPS(bits, 1) + 2)

/* The same for the key's scalar, once κ/r and r have been made. */
ls_status ls_static_times_k(ls_static_state *s);
#define TIMES_K_STEPS \
    (MULTIPLY_STEPS(COFACTOR_BITS) + MULTIPLY_STEPS(LONG_BITS) + MULTIPLY_STEPS(SHORT_BITS))

/* The x and y of u, in LS_AFFINE_STEPS. */
ls_status ls_static_store_point(ls_static_state *s, uint8_t encoded[64]);

/* One step: a new factor, which is odd and above 1. */
ls_status ls_static_stir(ls_static_state *s, uint8_t factor[8]);

/* r = x·factor/divisor modulo the order. */
void ls_static_reblind(uint8_t r[32], const uint8_t x[32], const uint8_t divisor[8],
                       const uint8_t factor[8]);

/* One step: draws r, and makes κ/r from the key. */
ls_status ls_static_blind(ls_static_state *s, const ls_x25519_static_key *key);

/* Reads the key and the peer, and fills the output with random bytes. */
ls_status ls_static_admit(ls_static_state *s);
#define ADMIT_STEPS ((sizeof(ls_x25519_static_key) + 7) / 8 + 2)

/* Renews the caller's key, and leaves the secret in s->w.scalar. */
ls_status ls_static_exchange(ls_static_state *s);
#define RENEW_STEPS (1 + 2 * (MULTIPLY_STEPS(SMALL_BITS) + LS_AFFINE_STEPS) + 1)
#define COMPARE_STEPS (2 * 2 + MULTIPLY_STEPS(SMALL_BITS) + 1 + 1)
#define REFRESH_STEPS (ADMIT_STEPS + RENEW_STEPS + COMPARE_STEPS)
#define STEPS (REFRESH_STEPS + 1 + TIMES_K_STEPS + 1 + LS_CONCLUDE_STEPS) /* with the admission */

/* One step: LS_FAULT unless the caller has been given the x of u. */
ls_status ls_static_confirm(ls_static_state *s);

#endif
