/* Private to the library: all that the protected forms do with the caller's buffers.
 *
 * A skipped instruction leaves an old value in a register or on the stack. If that were one of the
 * caller's pointers, a kernel could write a secret through it. So the work is done on copies, and
 * each function here clears the registers and the stack behind it. Each takes a port's number, and
 * no pointer: a wrong number moves another port's bytes to where they belong.
 */
#include "limbsmith_guard.h"

/* LS_FAULT unless the copy is the same as the caller's buffer. */
ls_status ls_port_check(ls_guard *guard, unsigned port);

/* Makes the copy, which must be checked before it is used. */
void ls_port_copy(ls_guard *guard, unsigned port);

/* Makes the copy, and checks it. */
ls_status ls_port_read(ls_guard *guard, unsigned port);

/* Writes the copy out, if the call has taken exactly `steps` steps. */
ls_status ls_port_write(ls_guard *guard, unsigned port, unsigned steps);

/* Writes out a copy that holds only zeros or noise. */
void ls_port_overwrite(ls_guard *guard, unsigned port);

/* Whether the caller's buffers of two ports share a byte. */
int ls_ports_overlap(const ls_guard *guard, unsigned a, unsigned b);

/* LS_FAULT unless the caller's output has the checksum of the result. It spends the result, and
 * takes no step. */
ls_status ls_port_check_result(ls_guard *guard);

#if LS_STRAYS
/* It shows a stray write to the message, which has no copy. */
unsigned ls_port_sum_message(const ls_guard *guard);

/* Copies the caller's public key and takes its checksum, for the next function. */
void ls_port_keep_public(ls_guard *guard);

/* A stray write may have put a secret in the caller's public key. If that differs from its copy, and
 * the copy has the checksum that it had at first, this writes the copy back. It spends the result's
 * checksum. */
void ls_port_restore_public(ls_guard *guard);
#endif
