/* What the protected forms share: random draws, a flow counter, comparing and wiping. */
#include "limbsmith_gate.h"
#include "limbsmith_key_object.h"

/* One of the caller's buffers, and the call's own copy of it. Only limbsmith_ports.c reaches the
 * caller's. Whatever the copy holds at any time may be shown in that buffer. */
typedef struct {
    uintptr_t callers; /* negated, as the gate stored it */
    uint8_t *own;
    size_t size;    /* 0 if the function has no such argument, and otherwise at least 8 */
    uintptr_t seal; /* the sum of those three and of its use */
} ls_port;

#define LS_CALLERS(port) ((uint8_t *)LS_NEGATED((port)->callers))

/* What the call may do with a port. Other memory, or a port that has been written over, gives
 * neither value. */
#define LS_READ 0x5a3cu
#define LS_WRITTEN 0x69c5u
#define LS_SUM_OF(port) ((port)->callers + (uintptr_t)(port)->own + (port)->size)
#define LS_USE_OF(port) ((uintptr_t)((port)->seal - LS_SUM_OF(port)))

/* A secret that is written is drawn. A message has any size and no copy. A key is a key object, or
 * the part of one that an adapter's caller keeps. */
enum { LS_SECRET, LS_PUBLIC, LS_MESSAGE, LS_KEY, LS_OUT, LS_PORTS };

enum {
    LS_MAKES_KEY = 1,      /* the key is not an input too */
    LS_KEY_HAS_OUT = 2,    /* the output is the key object's own copy of the public key */
    LS_ADAPTED = 4,        /* it is an adapter's: success is 1, and a failure leaves zeros */
    LS_OWN_FLAG = 8        /* what this means is up to the job */
};

/* All that a call takes from its arguments. It has no padding, so two can be compared. */
typedef struct {
    ls_rng rng;
    void *context;
#if LS_STRAYS
    uintptr_t rng_seal;
#endif
    ls_port ports[LS_PORTS];
    void *object; /* the key object that the key's copy is, or is part of */
    uint8_t object_size;
    uint8_t flags;    /* of the flags above */
    uint16_t steps;   /* that its work takes */
    uint32_t refusal; /* the token for LS_BAD_KEY */
} ls_request;

/* The source is the one place that the library calls through a pointer. If that were read through a
 * wrong one, or had been written over, the call could go anywhere. */
#if LS_STRAYS
#define LS_SEAL_OF_RNG(request) ((uintptr_t)(request)->rng ^ LS_READ)
#define LS_SET_RNG(request, to) ((request)->rng = (to), (request)->rng_seal = LS_SEAL_OF_RNG(request))
#define LS_RNG_IS_SEALED(request) ((request)->rng_seal == LS_SEAL_OF_RNG(request))
#else
#define LS_SET_RNG(request, to) ((request)->rng = (to))
#define LS_RNG_IS_SEALED(request) 1
#endif

/* It is the first member of a job, which holds all the secrets of a call. */
typedef struct {
    union {
        ls_flow_count count;
        ls_limb limbs[sizeof(ls_flow_count) / sizeof(ls_limb)];
    } flow;
    ls_request request;
    ls_call *call;
    size_t size;      /* of the job */
#if LS_STRAYS
    uint8_t public_sum[4]; /* of the caller's public key, as it was when the call began */
#endif
    uint32_t refusal; /* the work may change it, to say what is wrong with a key */
    uint8_t result[64];
    uint8_t checksum[8]; /* of the result, and then zeros */
#if LS_STRAYS
    unsigned message_sum; /* as it was when the call began */
#endif
} ls_guard;

/* Counts one step of the call. It is a kernel, so no compiler can fold the steps of a loop into
 * one addition. It also clears the scratch registers. */
#define LS_STEP(guard) ls_guard_step((guard)->flow.limbs, (guard)->flow.limbs)

/* For the place where a kernel is to put a part of a key, a scalar or a result. A pointer that has
 * lost one byte may point at the caller's buffers, and the checks at the end would come too late.
 * So under LS_STRAYS this traps unless `job` is a job, and the pointer lies in it. */
#if LS_STRAYS
void *ls_guard_own(void *pointer, const void *job);
#define LS_OWN(job, pointer) ls_guard_own(pointer, job)
#else
#define LS_OWN(job, pointer) (pointer)
#endif

/* limbsmith counts the steps of a call that succeeds, through every function that it calls, and
 * writes a number for each of these:
 *
 *   LS_STEPS_OF(f)         all the steps of the function f
 *   LS_STEPS_BEFORE(f, g)  those that f takes before it calls g
 *   LS_STEPS_SO_FAR        those that this function takes before this statement
 *
 * If you add a step to a generated copy, add it to those numbers, or every call gives LS_FAULT.
 * A step in a loop or under a condition needs the mark below. It says how often the rest of its
 * block runs in one call of the function, as a sum of products of numbers, macros and
 * parameters. */
#define LS_TIMES(count)

/* LS_RNG_FAILED: the source is null, or has failed. */
ls_status ls_guard_draw(ls_guard *guard, uint8_t *out, size_t size);

/* The same in line, for a main loop. An earlier draw must have shown that the source is not null. */
#define LS_DRAW_MORE(guard, out, size)                                             \
    (LS_STEP(guard), !LS_RNG_IS_SEALED(&(guard)->request) ? LS_FAULT               \
     : (guard)->request.rng((guard)->request.context, out, size) ? LS_RNG_FAILED : LS_OK)

/* For 32 bytes or more. It also refuses a source that is stuck, or that writes nothing. */
ls_status ls_guard_draw_tested(ls_guard *guard, uint8_t *out, size_t size);

/* LS_RNG_FAILED if the two halves are the same, or either is one byte over and over. */
ls_status ls_guard_health_test(const uint8_t drawn[32]);

/* For a value that may be unfit, such as zero: call it after a draw, with 0, 1, 2 and so on, for as
 * long as the value is. It takes no step, and gives up on a source that is stuck. */
ls_status ls_guard_redraw(ls_guard *guard, uint8_t *out, size_t size, unsigned attempt);

/* Sizes are 0, or at least 8, and for a transfer at most 200. Both give LS_FAULT unless the two end
 * up the same. A transfer goes to a place in the job. */
ls_status ls_guard_compare(const void *a, const void *b, size_t size);
ls_status ls_guard_transfer(void *to, const void *from, size_t size);

/* A loop over the offsets of the blocks of an object, from the end down. The last block overlaps the
 * one before, unless it fits exactly. `size` must be volatile: each offset is checked against it
 * anew, so that no fault sends the loop past either end. */
#define LS_EACH_BLOCK(at, size, block)                                                \
    for (size_t at = (size); at && (at = at > (block) ? at - (block) : 0) < (size) && \
                             at + (block) <= (size);)

/* As ls_wipe, by a kernel, for an object of 64 bytes or more that lies on the stack. Under
 * LS_STRAYS it does not return if any of its stores has gone elsewhere. */
void ls_guard_wipe_all(void *object, size_t size);

/* Clears the stack further down than ls_wipe_stack, for a function that calls its kernels
 * through others. It leaves the part that ls_wipe_stack clears to its caller. */
#if LS_STRAYS
/* A function that skips its return runs on into the next. If that were this one, it could push the
 * stack down into the caller's buffers, and zero a secret that has not been copied yet. So it traps
 * unless it is given this word. */
#define LS_DEEPER 0x4d27u
void ls_guard_wipe_deeper_given(unsigned word);
#define ls_guard_wipe_deeper() ls_guard_wipe_deeper_given(LS_DEEPER)
#else
void ls_guard_wipe_deeper(void);
#endif

/* For self-tests, which need no secrecy. The context is one byte. It is hidden, so that its address
 * needs no relocation in a position-independent image. */
#if defined(__GNUC__) && defined(__ELF__) && defined(__PIC__)
__attribute__((visibility("hidden")))
#endif
int ls_guard_counting_rng(void *context, uint8_t *out, size_t length);

/* An evaluation build can hold one countermeasure's draws constant. Never ship one. */
#ifdef LS_EVALUATION
ls_status ls_guard_hold(ls_guard *guard, uint8_t *out, size_t size);
#define LS_DRAW(on, guard, out, size) ((on) ? ls_guard_draw : ls_guard_hold)(guard, out, size)
#else
#define LS_DRAW(on, guard, out, size) ls_guard_draw(guard, out, size)
#endif
