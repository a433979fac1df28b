/* Private to the library: the steps of protected signing. */
#include "limbsmith_fourq_creation.h"
#include "limbsmith_signatures.h"

/* A job that makes a signing key. */
typedef struct {
    ls_fourq_creation c;
    uint8_t digest[64];
    ls_schnorrq_protected_key draft;
} ls_schnorrq_keygen_job;

ls_status ls_schnorrq_keygen(ls_schnorrq_keygen_job *m);

/* Fills the shares and the prefix from the seed, by way of the digest. */
ls_status ls_schnorrq_expand(ls_fourq_work *w, uint8_t digest[64], ls_schnorrq_protected_key *key,
                             const uint8_t seed[32]);
/* LS_FAULT unless hashing the seed again bears them out. */
ls_status ls_schnorrq_check_expansion(ls_fourq_work *w, uint8_t digest[64],
                                      const ls_schnorrq_protected_key *key, const uint8_t seed[32]);

/* The start of a job that signs. */
typedef struct {
    ls_fourq_work work;
    uint8_t digest[64], challenge[64], again[64]; /* the first signature is the result */
    ls_schnorrq_protected_key key;
} ls_schnorrq_signing;

/* The result = the signature of the caller's message. */
ls_status ls_schnorrq_sign_twice(ls_schnorrq_signing *s);
