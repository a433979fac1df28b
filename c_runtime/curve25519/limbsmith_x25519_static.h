/* Private to the library: protected X25519 for a key that is used again and again.
 *
 * The clamped scalar is k = 8κ. The key object holds f, κ/f, a point R and S = −kR. An exchange
 * draws r, and finds kP as r·((κ/r)·8(P + R)) + S.
 */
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
    uint8_t factor[32];         /* for the next ladder */
    uint8_t r[8], old_f[8];     /* w.scalar is κ/r */
    ls_x25519_static_key key;
} ls_static_state;

/* u = k·u, for any k of that many bits. */
ls_status ls_static_multiply(ls_static_state *s, const uint8_t k[32], unsigned bits);

/* The same for the key's scalar, once κ/r and r have been made. */
ls_status ls_static_times_k(ls_static_state *s);

/* The x and y of u. */
ls_status ls_static_store_point(ls_static_state *s, uint8_t encoded[64]);

/* A new factor, which is odd and above 1. */
ls_status ls_static_refresh(ls_static_state *s, uint8_t factor[8]);

/* r = x·factor/divisor modulo the order. */
void ls_static_reblind(uint8_t r[32], const uint8_t x[32], const uint8_t divisor[8],
                       const uint8_t factor[8]);

/* Draws r, and makes κ/r from the key. */
ls_status ls_static_blind(ls_static_state *s);

/* Finds a y for the peer's key. LS_BAD_KEY: there is none, or it is of small order. */
ls_status ls_static_load_peer(ls_static_state *s);

/* Gives s->key new masks, and leaves κ/r. LS_BAD_KEY: the key was damaged. */
ls_status ls_static_renew(ls_static_state *s);

/* After those two, this leaves the secret in the result. */
ls_status ls_static_exchange(ls_static_state *s);
