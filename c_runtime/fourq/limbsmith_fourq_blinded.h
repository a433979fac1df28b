/* Multiplication on FourQ with every countermeasure. */
#include "limbsmith_job.h"

#define LS_FOURQ_LARGEST_KEY 200

enum { LS_KIND_FOURQ_PROTECTED = 3, LS_KIND_SCHNORRQ_PROTECTED };

typedef union {
    ls_fourq_extended extended;
    ls_fourq_projective projective;
    ls_fourq_affine affine;
    ls_fourq_cached cached;
} ls_fourq_scalable;

/* The start of every job. */
typedef struct {
    ls_guard guard;
    ls_fp rho;
    uint8_t drawn[8];
    ls_fourq_scalable p, spare;
    uint8_t digits[LS_FOURQ_COLUMNS];
    union {
        /* Until an entry is filled, its place can hold a point of the isogenous curve. */
        union {
            ls_fourq_cached cached;
            ls_fourq_projective isogenous;
        } table[LS_FOURQ_BLINDED_ENTRIES];
        /* Before the table is built, and after it has been used. */
        struct {
            ls_limb parts[32 / sizeof(ls_limb)], masked[48 / sizeof(ls_limb)];
            uint8_t digits[LS_FOURQ_COLUMNS];
            union {
                uint8_t largest[LS_FOURQ_LARGEST_KEY];
                ls_fourq_protected_key head; /* every kind starts as this one does */
                ls_fourq_blinded_scalar scalar;
            } key;
            uint8_t bytes[64], again[64];
            ls_fourq_scalable expected;
            uint8_t piece[128]; /* of a message */
        } scratch;
    } u;
} ls_fourq_work;

/* p = the point with this encoding of 32 or 64 bytes, scaled. LS_BAD_KEY: there is none. */
ls_status ls_fourq_blinded_load(ls_fourq_work *w, const uint8_t *encoded, size_t size);

/* next = 3 times the blinding point, or minus that. LS_BAD_KEY: the old one is not on the curve. */
ls_status ls_fourq_blinded_update(ls_fourq_work *w, uint8_t next[64], const uint8_t blinding[64]);
/* LS_FAULT unless next is one of those two points. Neither function changes p. */
ls_status ls_fourq_check_update(ls_fourq_work *w, const uint8_t next[64], const uint8_t blinding[64]);

/* p = 392 * p. LS_BAD_KEY: it is then the neutral point. */
ls_status ls_fourq_blinded_clear_cofactor(ls_fourq_work *w);

/* p = k * p for a point of the subgroup. k may lie in scratch.key.
 * The result is on the curve, and is left three times: affine in p and in `spare`, and
 * as its 64 bytes in scratch.bytes. */
ls_status ls_fourq_blinded_multiply(ls_fourq_work *w, const ls_fourq_blinded_scalar *k);

/* 1 if a point of the curve, such as that result, is of small order. It leaves p and `spare`. */
unsigned ls_fourq_blinded_is_small(ls_fourq_work *w, const uint8_t encoded[64]);

/* Writes that result in 32 or 64 bytes. */
void ls_fourq_blinded_encode(ls_fourq_work *w, uint8_t *encoded, size_t size);
/* LS_FAULT unless what was written is the same as the copy in scratch.bytes. */
ls_status ls_fourq_blinded_confirm(ls_fourq_work *w, const uint8_t *encoded, size_t size);

/* The encoding of k * G. */
ls_status ls_fourq_blinded_base(ls_fourq_work *w, uint8_t *encoded, size_t size,
                                const ls_fourq_blinded_scalar *k);

/* Two random shares of any 32 bytes, which may lie where the first share goes. */
ls_status ls_fourq_split(ls_fourq_work *w, ls_fourq_blinded_scalar *shares, const uint8_t k[32]);
/* LS_FAULT unless they add up to k. */
ls_status ls_fourq_check_split(ls_fourq_work *w, const ls_fourq_blinded_scalar *shares,
                               const uint8_t k[32]);

/* next = other shares of the same scalar. They may be the same object. */
ls_status ls_fourq_move_shares(ls_fourq_work *w, ls_fourq_blinded_scalar *next,
                               const ls_fourq_blinded_scalar *k);

/* Gives the job's key object new shares and its next blinding point, and stores it for the caller
 * if the work has taken `steps` steps before this. LS_BAD_KEY: it is damaged, or of another kind. */
ls_status ls_fourq_refresh(ls_fourq_work *w, uint8_t kind, unsigned steps);

/* The result = the y of k * p. LS_BAD_KEY: that is the neutral point. */
ls_status ls_fourq_blinded_agree(ls_fourq_work *w, const ls_fourq_blinded_scalar *k);
