/* FourQ's public functions. Every input is read before any output is written. */
#include "limbsmith_fourq_point.h"

static ls_status reject(uint8_t *out, size_t size)
{
    return ls_erase(LS_BAD_KEY, out, size);
}

ls_status ls_fourq_public_key(uint8_t pk[32], const uint8_t sk[32])
{
    ls_fourq_point p;

    ls_fourq_fixed_base(&p, sk);
    ls_fourq_encode(pk, &p.affine);
    LS_CLEAR_UP(p);
    return LS_OK;
}

ls_status ls_fourq_mul_base(uint8_t out[64], const uint8_t k[32])
{
    ls_fourq_point p;

    ls_fourq_fixed_base(&p, k);
    ls_fourq_encode64(out, &p.affine);
    LS_CLEAR_UP(p);
    return LS_OK;
}

ls_status ls_fourq_public_key64(uint8_t pk[64], const uint8_t sk[32])
{
    return ls_fourq_mul_base(pk, sk);
}

int ls_fourq_same(const uint8_t *a, const uint8_t *b, size_t size)
{
    unsigned differ = 0;

    for (size_t at = 0; at < size; at += 16)
        differ |= ls_fourq_parts_differ(a + at, b + at);
    ls_wipe_stack();
    return !differ;
}

/* A point is in the subgroup if it has no part of small order. p is for scratch. */
LS_INLINED int in_subgroup(ls_fourq_point *p, const uint8_t point[64])
{
    uint8_t *const encoded = (uint8_t *)p + sizeof p->affine; /* free once the point is affine */

    if (ls_fourq_decode64(&p->extended, point))
        return 0;
    ls_fourq_variable_base(p, 0, LS_FOURQ_SUBGROUP_PART);
    ls_fourq_encode64(encoded, &p->affine);
    return ls_fourq_same(encoded, point, 64);
}

int ls_fourq_in_subgroup(const uint8_t point[64])
{
    ls_fourq_point p;
    const int inside = in_subgroup(&p, point);

    LS_CLEAR_UP(p);
    return inside;
}

LS_INLINED ls_status multiply(uint8_t out[64], const uint8_t k[32], const uint8_t point[64],
                              int checked)
{
    ls_fourq_point p;

    if ((checked && !in_subgroup(&p, point)) || ls_fourq_decode64(&p.extended, point))
        return LS_FINISH(reject(out, 64), p);
    ls_fourq_variable_base(&p, k, LS_FOURQ_UNCHECKED);
    ls_fourq_encode64(out, &p.affine);
    LS_CLEAR_UP(p);
    return LS_OK;
}

ls_status ls_fourq_mul(uint8_t out[64], const uint8_t k[32], const uint8_t point[64])
{
    return multiply(out, k, point, 1);
}

ls_status ls_fourq_mul_unchecked(uint8_t out[64], const uint8_t k[32], const uint8_t point[64])
{
    return multiply(out, k, point, 0);
}

/* For the neutral point the kernel writes zeros and returns 1, which is LS_BAD_KEY. So even that
 * rejection takes the same path as a success. */
LS_INLINED ls_status agree(uint8_t shared[32], const uint8_t sk[32], ls_fourq_point *p)
{
    unsigned neutral;

    ls_fourq_variable_base(p, sk, LS_FOURQ_CLEARED);
    neutral = ls_fourq_shared_secret(shared, &p->affine);
    LS_CLEAR_UP(*p);
    return (ls_status)neutral;
}

ls_status ls_fourq_agree(uint8_t shared[32], const uint8_t sk[32], ls_fourq_point *p)
{
    return agree(shared, sk, p);
}

ls_status ls_fourq_ecdh(uint8_t shared[32], const uint8_t sk[32], const uint8_t peer[32])
{
    ls_fourq_point p;

    return ls_fourq_decode(&p.extended, peer) ? reject(shared, 32) : agree(shared, sk, &p);
}

ls_status ls_fourq_ecdh64(uint8_t shared[32], const uint8_t sk[32], const uint8_t peer[64])
{
    ls_fourq_point p;

    return ls_fourq_decode64(&p.extended, peer) ? reject(shared, 32) : agree(shared, sk, &p);
}

void ls_fourq_self_test(uint8_t result[32])
{
    uint8_t pk[32];

    ls_fourq_public_key(pk, result);
    ls_fourq_ecdh(result, result, pk);
}
