/* Private to the library: making a protected key object of either kind.
 *
 * The object is drafted apart and given its checksum. Then all that it holds is worked out again
 * from the inputs. So whatever a fault spoils is found by that, or by the checksum later.
 */
#ifndef LS_FOURQ_CREATION_H
#define LS_FOURQ_CREATION_H

#include "limbsmith_fourq_blinded.h"

typedef struct {
    /* The caller's buffers. The draft and the check each have their own pointer to the secret. */
    const uint8_t *volatile secret[2];
    void *volatile key;
    uint8_t *volatile pk;
    const void *draft;
    size_t size;
    ls_fourq_protected_key logarithm; /* of the blinding point */
    uint8_t encoded[32];              /* the public key */
} ls_fourq_creation;

/* A public function's first act. It makes no call. */
#define LS_BEGIN_CREATION(c, object, to, public_key, given)                                 \
    ((c).secret[0] = (given), (c).key = (to), (c).pk = (public_key), (c).secret[1] = (given), \
     (c).draft = &(object), (c).size = sizeof(object))

/* Given the draft's shares, this draws them again, since a fault may have left the first draw
 * known. It then makes the draft's blinding point, and c->encoded. */
ls_status ls_fourq_draft(ls_fourq_work *w, ls_fourq_creation *c, ls_fourq_blinded_scalar *k);

/* Once the draft has its checksum, and its shares have been checked: works out both points again,
 * and writes the caller's buffers. */
ls_status ls_fourq_issue(ls_fourq_work *w, ls_fourq_creation *c, const ls_fourq_blinded_scalar *k);

/* Reads both buffers back, as the public function knows them. */
ls_status ls_fourq_confirm_issue(ls_fourq_work *w, const ls_fourq_creation *c, const void *key,
                                 size_t size, const uint8_t pk[32]);
#define LS_CREATION_STEPS (3 + 4 * LS_BASE_STEPS + 4) /* of the three together */

/* As ls_guard_finish. After a failure the key object is zeros. */
ls_status ls_fourq_finish_creation(ls_fourq_work *w, const ls_fourq_creation *c, ls_status status,
                                   unsigned steps);

#endif
