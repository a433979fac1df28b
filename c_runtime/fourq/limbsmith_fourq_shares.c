/* A scalar as two shares that add up to it modulo N, and the key objects that hold one.
 *
 * Each kernel here sees one share. ls_wipe_stack comes between the two, so that no register and no
 * word of the stack takes a part of one straight after the same part of the other.
 */
#include "limbsmith_fourq_blinded.h"

/* Bytes that a key object holds between its scalar and its checksum. */
#define REST(size) ((size) - sizeof(ls_fourq_protected_key))

static const ls_fourq_blinded_scalar *scalar_of(const void *key)
{
    return (const void *)((const uint8_t *)key + offsetof(ls_fourq_protected_key, scalar));
}

static void subtract(uint8_t r[32], const uint8_t a[32], const uint8_t b[32])
{
    ls_fourq_share_sub(r, a, b);
    ls_wipe_stack();
}

ls_status ls_fourq_split(ls_fourq_work *w, ls_fourq_blinded_scalar *shares, const uint8_t k[32])
{
    uint8_t *const drawn = w->u.scratch.bytes, *const zero = w->u.scratch.bytes + 32;

    LS_TRY(LS_DRAW(LS_SCALAR_RANDOMIZATION, &w->guard, drawn, 32));
    ls_erase(LS_OK, zero, 32);
    subtract(shares->shares[1], drawn, zero);
    subtract(shares->shares[0], k, shares->shares[1]);
    return LS_OK;
}

LS_APART ls_status ls_fourq_check_split(ls_fourq_work *w, const ls_fourq_blinded_scalar *shares,
                                        const uint8_t k[32])
{
    subtract(w->u.scratch.again, k, shares->shares[0]);
    LS_TRY(ls_guard_compare(w->u.scratch.again, shares->shares[1], 32));
    LS_STEP(&w->guard);
    return LS_OK;
}

ls_status ls_fourq_move_shares(ls_fourq_work *w, ls_fourq_blinded_scalar *next,
                               const ls_fourq_blinded_scalar *k)
{
    uint8_t *const delta = w->u.scratch.bytes, *const minus_delta = w->u.scratch.bytes + 32;

    LS_TRY(LS_DRAW(LS_SCALAR_RANDOMIZATION, &w->guard, delta, 32));
    if (!LS_SCALAR_RANDOMIZATION)
        ls_erase(LS_OK, delta, 32);
    ls_erase(LS_OK, minus_delta, 32);
    subtract(minus_delta, minus_delta, delta);
    subtract(next->shares[0], k->shares[0], delta);
    subtract(next->shares[1], k->shares[1], minus_delta);
    return LS_OK;
}

/* The job's copy of the key object. */
static void *held(const ls_fourq_work *w)
{
    return w->guard.request.object;
}

LS_APART static ls_status draft(ls_fourq_work *w, uint8_t kind)
{
    const size_t size = w->guard.request.object_size;
    const ls_fourq_blinded_scalar *const k = scalar_of(held(w));
    ls_fourq_protected_key *const fresh = &w->u.scratch.key.head;

    LS_TRY(ls_fourq_blinded_update(w, fresh->scalar.blinding, k->blinding));
    LS_WATCHDOG();
    LS_TRY(ls_fourq_move_shares(w, &fresh->scalar, k));
    LS_TRY(ls_guard_transfer(&fresh->scalar + 1, k + 1, REST(size)));
    ls_seal(fresh, size, kind);
    return LS_OK;
}

/* It comes after the new checksum. So whatever a fault spoils, in either object, is found here or
 * by the checksum later. */
LS_APART static ls_status check_draft(ls_fourq_work *w, uint8_t kind)
{
    const size_t size = w->guard.request.object_size;
    const ls_fourq_blinded_scalar *const k = scalar_of(held(w));
    const ls_fourq_blinded_scalar *const next = &w->u.scratch.key.head.scalar;
    uint8_t *const lost = w->u.scratch.again, *const gained = w->u.scratch.again + 32;

    LS_WATCHDOG();
    if (!ls_is_sealed(held(w), size, kind))
        return LS_BAD_KEY;
    /* The sum is the same if one share has lost what the other has gained. */
    subtract(lost, k->shares[0], next->shares[0]);
    subtract(gained, next->shares[1], k->shares[1]);
    LS_TRY(ls_guard_compare(lost, gained, 32));
    LS_TRY(ls_guard_compare(next + 1, k + 1, REST(size)));
    LS_TRY(ls_fourq_check_update(w, next->blinding, k->blinding));
    LS_STEP(&w->guard);
    return LS_OK;
}

LS_APART ls_status ls_fourq_refresh(ls_fourq_work *w, uint8_t kind, unsigned steps)
{
    LS_TRY(draft(w, kind));
    LS_TRY(check_draft(w, kind));
    LS_WATCHDOG();
    LS_TRY(ls_guard_transfer(held(w), &w->u.scratch.key, w->guard.request.object_size));
    return ls_guard_store_key(&w->guard, steps + LS_STEPS_SO_FAR);
}
