/* Private to the library: making a protected key object of either kind.
 *
 * The object is drafted apart and given its checksum. Then all that it holds is worked out again
 * from the inputs. So whatever a fault spoils is found by that, or by the checksum later.
 */
#include "limbsmith_fourq_blinded.h"

typedef struct {
    ls_fourq_work work;
    uint8_t secret[32];
    ls_fourq_protected_key logarithm; /* of the blinding point */
} ls_fourq_creation;

/* Given the draft's shares, this draws them again, since a fault may have left the first draw
 * known. It then makes the draft's blinding point, and the public key as the result. */
ls_status ls_fourq_draft(ls_fourq_creation *c, ls_fourq_blinded_scalar *k);

/* Once the draft has its checksum, and its shares have been checked: works out both points again. */
ls_status ls_fourq_check_points(ls_fourq_creation *c, const ls_fourq_blinded_scalar *k);

/* LS_FAULT unless that is the encoding of k * G. */
ls_status ls_fourq_check_multiple(ls_fourq_work *w, const uint8_t *encoded, size_t size,
                                  const ls_fourq_blinded_scalar *k);

/* A job that makes a key object for key exchange. Its public key has 32 or 64 bytes. */
typedef struct {
    ls_fourq_creation c;
    ls_fourq_protected_key draft;
} ls_fourq_keygen_job;

ls_status ls_fourq_keygen(ls_fourq_keygen_job *m);
