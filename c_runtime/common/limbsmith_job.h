/* Private to the library: the course of every protected call.
 *
 * A function defines a job, which is a struct that starts with an ls_guard, and two functions:
 *
 *   void lay(ls_terms *, job *, const uintptr_t *given)  reads the arguments into zeroed terms
 *   ls_status work(job *)                                 leaves its output in the guard's result
 *
 * Any one step may be lost. Each check that passes counts a step, and kernels release the output and
 * give a success only if the count is exact. The job starts as zeros, so nothing that was on the
 * stack can stand for a step or a result.
 */
#ifndef LS_JOB_H
#define LS_JOB_H

#include "limbsmith_ports.h"

/* Steps that come before the work, and more if the secret is drawn. */
#define LS_ADMISSION_STEPS 2
#define LS_MAKE_SECRET_STEPS 3

/* Where a result has 32 bytes, the copy of a peer's key of 32 can follow it. */
#define LS_PEER(work) ((work)->guard.result + 32)

/* For `lay`. */
#define LS_LAY_PORT(terms, port, argument, copy, bytes)   \
    ((terms)->ports[port].theirs = (argument),            \
     (terms)->ports[port].ours = (uint8_t *)(copy), (terms)->ports[port].size = (bytes))
#define LS_LAY_OUTPUT(terms, port, argument, copy, bytes) \
    (LS_LAY_PORT(terms, port, argument, copy, bytes), (terms)->ports[port].written = (bytes))
#define LS_LAY_OBJECT(terms, key) ((terms)->object = &(key), (terms)->object_size = sizeof(key))
/* The source and its context are the arguments from `given` on. */
void ls_lay_source(ls_terms *terms, const uintptr_t *given);

/* One step: takes the checksum of the result, with which the caller's copy is checked at the end.
 * The work must check the result after this. */
void ls_guard_propose(ls_guard *guard);

/* Gives the caller the renewed key, if the work has taken `steps` steps. It counts one more. */
ls_status ls_guard_store_key(ls_guard *guard, unsigned steps);

void ls_job_open(ls_guard *guard, size_t size, ls_call *call);
ls_status ls_job_review(ls_guard *guard, const ls_terms *again);
ls_status ls_job_admit(ls_guard *guard);
void ls_job_finish(ls_guard *guard, ls_status status);

/* It must be called from the body itself, as ls_wipe_stack clears the stack just below its caller. */
#define LS_CLEAR_BELOW() (ls_guard_wipe_deeper(), ls_wipe_stack())

/* Defines a public function's body. Its terms are laid from one copy of the arguments, and checked
 * against the other before the work and after it. The work finds nothing on the stack, and leaves
 * nothing there. */
#define LS_JOB(name, type, lay, work)                         \
    LS_APART static ls_status review_##name(type *job)        \
    {                                                         \
        ls_guard *const guard = (ls_guard *)job;              \
        ls_terms again;                                       \
                                                              \
        ls_wipe(&again, sizeof again);                        \
        lay(&again, job, ls_second_copy(guard->call));        \
        return ls_job_review(guard, &again);                  \
    }                                                         \
                                                              \
    LS_BODY(name)                                             \
    {                                                         \
        type job;                                             \
        ls_guard *const guard = (ls_guard *)&job;             \
        ls_status status;                                     \
                                                              \
        ls_job_open(guard, sizeof job, call);                 \
        lay(&guard->terms, &job, ls_first_copy(guard->call)); \
        status = review_##name(&job);                         \
        LS_CLEAR_BELOW();                                     \
        if (status == LS_OK)                                  \
            status = ls_job_admit(guard);                     \
        if (status == LS_OK)                                  \
            status = work(&job);                              \
        if (status == LS_OK)                                  \
            status = review_##name(&job);                     \
        LS_CLEAR_BELOW();                                     \
        ls_job_finish(guard, status);                         \
        ls_wipe_stack();                                            \
        ls_guard_wipe_all(&job, sizeof job);                  \
    }

#endif
