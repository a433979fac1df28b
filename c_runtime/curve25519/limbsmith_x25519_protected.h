/* What the two protected forms of X25519 share. */
#include "limbsmith_job.h"

typedef struct {
    ls_guard guard;
    ls_x25519_checked_ladder ladder;
    ls_x25519_swaps swaps, masks;
    uint8_t scalar[32];
    union {
        ls_fp25519 element;
        uint8_t bytes[32];
    } spare; /* any function may overwrite it */
} ls_x25519_work;

#define LS_BITS_OF(swaps) ((uint8_t *)(swaps).bits)

/* A scalar that a fault has spoilt may be short enough to guess. So each check here computes its
 * value again. */

/* w->scalar = an eighth of the clamped sk. */
void ls_x25519_read_scalar(ls_x25519_work *w, const uint8_t sk[32]);
ls_status ls_x25519_check_scalar(ls_x25519_work *w, const uint8_t sk[32]);

/* The swaps of a ladder for k, under the bits of w->masks. Check them after the ladder, which finds
 * a stray write too. */
void ls_x25519_plan(ls_x25519_work *w, const uint8_t k[32]);
ls_status ls_x25519_check_plan(ls_x25519_work *w, const uint8_t k[32]);

/* p = k·u and q = p + u, for the k that was planned, which has at most `bits` bits. Unless the
 * ladder is `masked`, the masks must be zeros and the z of u must be 1. */
ls_status ls_x25519_run_ladder(ls_x25519_work *w, unsigned bits, unsigned masked);

/* x = the x of a point that is not in w->ladder.pair.q. It leaves 1/z in w->spare, and (x : 1)
 * in w->ladder.pair.q. */
ls_status ls_x25519_affine(ls_x25519_work *w, uint8_t x[32], const ls_x25519_point *point);

/* As ls_x25519_affine, into the result. LS_FAULT if that x is of small order, as 0 is. */
ls_status ls_x25519_encode_result(ls_x25519_work *w, const ls_x25519_point *point);

/* LS_FAULT unless the result is the x of the point. */
ls_status ls_x25519_confirm(ls_x25519_work *w, const ls_x25519_point *point);

/* u = the encoding of the base point. */
void ls_x25519_base_point(uint8_t u[32]);
