#include "limbsmith_job.h"

#define HAS(guard, flag) ((guard)->request.flags & (flag))

/* The small chips are short of flash, so there a library leaves out what none of its jobs needs.
 * Only an adapter's job draws its secret, and only one that signs has a message. */
#if LS_STRAYS && !defined(LS_ADAPTED_JOBS)
#define IS_ADAPTED(guard) 0
#define MAKES_SECRET(guard) 0
#else
#define IS_ADAPTED(guard) HAS(guard, LS_ADAPTED)
#define MAKES_SECRET(guard) (LS_USE_OF(&(guard)->request.ports[LS_SECRET]) == LS_WRITTEN)
#endif
#if LS_STRAYS && !defined(LS_MASKED_HASH)
#define HAS_MESSAGES 0
#else
#define HAS_MESSAGES 1
#endif
#define SUMS_MESSAGE (LS_STRAYS && HAS_MESSAGES)

#define STEPS_TO_SECRET (LS_STEPS_OF(ls_job_recheck) + LS_STEPS_BEFORE(ls_job_admit, make_secret))

void ls_bind_rng(ls_request *request, const uintptr_t *args)
{
    LS_SET_RNG(request, (ls_rng)LS_NEGATED(args[0]));
    request->context = (void *)LS_NEGATED(args[1]);
    request->refusal = LS_TOKEN(LS_VERDICT(LS_BAD_KEY));
}

/* If a fault has put the job over the caller's frame, this zeroes the arguments too. */
LS_APART void ls_job_open(ls_guard *guard, size_t size, ls_call *call)
{
    ls_guard_wipe_all(guard, size);
    guard->call = call;
    guard->size = size;
    ls_guard_start(guard->flow.limbs);
}

/* Nothing is written to the caller after this. */
static ls_status close_ports(ls_guard *guard, ls_status status)
{
    return ls_erase(status, guard->request.ports, sizeof guard->request.ports);
}

LS_APART ls_status ls_job_recheck(ls_guard *guard, const ls_request *again)
{
    if (ls_guard_compare(&guard->request, again, sizeof *again) != LS_OK)
        return close_ports(guard, LS_FAULT);
    LS_STEP(guard);
    return LS_OK;
}

/* Where no stray access is trapped, one would read known bytes as a key. A message may be empty, or
 * lie at the start of flash. */
static int has_a_null_pointer(const ls_guard *guard)
{
    const ls_port *const ports = guard->request.ports;

    for (const ls_port *port = ports; port < ports + LS_PORTS; port++)
        if (!port->callers && port->size && (!HAS_MESSAGES || port != ports + LS_MESSAGE))
            return 1;
    return 0;
}

/* Whether writing one of the outputs would destroy a key. */
static int would_lose_a_key(const ls_guard *guard)
{
    return (!HAS(guard, LS_KEY_HAS_OUT) && ls_ports_overlap(guard, LS_KEY, LS_OUT)) ||
           (IS_ADAPTED(guard) && ls_ports_overlap(guard, LS_KEY, LS_SECRET)) ||
           (MAKES_SECRET(guard) && ls_ports_overlap(guard, LS_SECRET, LS_OUT));
}

static int is_in_place(const ls_guard *guard)
{
    return ls_ports_overlap(guard, LS_OUT, LS_SECRET) ||
           ls_ports_overlap(guard, LS_OUT, LS_PUBLIC) ||
           (HAS_MESSAGES && ls_ports_overlap(guard, LS_OUT, LS_MESSAGE));
}

static ls_status draw_noise(ls_guard *guard)
{
    return ls_guard_draw_tested(guard, guard->result, guard->request.ports[LS_OUT].size);
}

LS_APART static void sum_secret(const ls_guard *guard, uint8_t sum[4])
{
    ls_guard_checksum(sum, guard->request.ports[LS_SECRET].own, 32 / 2);
}

/* The caller has it from the start, so it is then checked as any other input is. Until then only its
 * checksum shows a stray write. */
static ls_status make_secret(ls_guard *guard)
{
    LS_TRY(ls_guard_draw(guard, guard->request.ports[LS_SECRET].own, 32));
    sum_secret(guard, guard->checksum);
    LS_TRY(ls_guard_health_test(guard->request.ports[LS_SECRET].own));
    LS_TRY(ls_port_write(guard, LS_SECRET, STEPS_TO_SECRET + LS_STEPS_SO_FAR));
    LS_TRY(ls_port_check(guard, LS_SECRET));
    sum_secret(guard, guard->result);
    LS_TRY(ls_guard_compare(guard->checksum, guard->result, 8));
    LS_STEP(guard);
    return LS_OK;
}

/* A stray write could put known bytes in the caller's secret or message, so those are taken first.
 * The output is filled with noise, so a call that is cut short leaves nothing that can be guessed. */
LS_APART ls_status ls_job_admit(ls_guard *guard)
{
    guard->refusal = guard->request.refusal;
    if (has_a_null_pointer(guard))
        return close_ports(guard, LS_FAULT);
    if (would_lose_a_key(guard))
        return close_ports(guard, LS_BAD_KEY);
#if SUMS_MESSAGE
    guard->message_sum = ls_port_sum_message(guard);
#endif
#if LS_STRAYS
    ls_port_keep_public(guard);
#endif
    if (MAKES_SECRET(guard)) {
        LS_TIMES(0); /* such a request has added LS_MAKE_SECRET_STEPS to its own */
        LS_TRY(make_secret(guard));
    } else if (guard->request.ports[LS_SECRET].size) {
        ls_port_copy(guard, LS_SECRET);
    }
    LS_TRY(draw_noise(guard));
    if (is_in_place(guard))
        return LS_OK;
    ls_port_overwrite(guard, LS_OUT);
    return is_in_place(guard) ? LS_FAULT : LS_OK; /* or the noise would pass for an input */
}

LS_APART void ls_guard_sum_result(ls_guard *guard)
{
    ls_guard_checksum(guard->checksum, guard->result,
                      (unsigned)guard->request.ports[LS_OUT].size / 2);
    LS_STEP(guard);
}

/* An adapter's part of a key has no checksum of its own to show a stray write. */
LS_APART static ls_status check_object(ls_guard *guard)
{
    LS_WATCHDOG();
    if (guard->request.object && !ls_has_checksum(guard->request.object, guard->request.object_size))
        return LS_FAULT;
    LS_STEP(guard);
    return LS_OK;
}

LS_APART ls_status ls_guard_store_key(ls_guard *guard, unsigned steps)
{
    LS_TRY(check_object(guard));
    return ls_port_write(guard, LS_KEY, LS_ADMISSION_STEPS + steps + LS_STEPS_SO_FAR);
}

/* A source may have stuck since the call began. */
LS_APART static ls_status check_source(ls_guard *guard)
{
    uint8_t drawn[32];

    return ls_guard_draw_tested(guard, drawn, sizeof drawn);
}

#if SUMS_MESSAGE
/* A kernel compares the sums, since the C branches on no data. */
LS_APART static ls_status check_message(const ls_guard *guard)
{
    const uint64_t now = ls_port_sum_message(guard), before = guard->message_sum;

    return ls_guard_compare(&now, &before, sizeof now);
}
#endif

/* Wipes all but the guard, so no secret is there to be moved by mistake while the output is written.
 * A key that was an input is not written again. */
LS_APART static void wipe_secrets(ls_guard *guard)
{
    if (!HAS(guard, LS_MAKES_KEY))
        guard->request.ports[LS_KEY].size = 0;
    ls_wipe_stack();
    ls_guard_wipe_all(guard + 1, guard->size - sizeof *guard);
}

/* The steps that are due when `more` have been taken since the last recheck. */
static unsigned due(const ls_guard *guard, unsigned more)
{
    return (unsigned)guard->request.steps + LS_ADMISSION_STEPS + LS_STEPS_OF(ls_job_recheck) + more;
}

LS_APART static ls_status deliver(ls_guard *guard)
{
    LS_TRY(check_source(guard));
    LS_TRY(ls_port_check(guard, LS_SECRET));
    LS_TRY(ls_port_check(guard, LS_PUBLIC));
#if SUMS_MESSAGE
    LS_TRY(check_message(guard));
#endif
    LS_TRY(check_object(guard));
    if (HAS(guard, LS_MAKES_KEY))
        LS_TRY(ls_port_write(guard, LS_KEY, due(guard, LS_STEPS_SO_FAR)));
    LS_TRY(ls_port_check(guard, LS_KEY));
    wipe_secrets(guard);
    LS_WATCHDOG();
    LS_TRY(ls_port_write(guard, LS_OUT, due(guard, LS_STEPS_SO_FAR)));
    LS_TRY(ls_port_check_result(guard));
    LS_STEP(guard);
    guard->flow.count.due = ls_little(due(guard, LS_STEPS_SO_FAR));
    guard->flow.count.success = ls_little(IS_ADAPTED(guard) ? 1 : LS_VERDICT(LS_OK));
    if (ls_guard_is_miscounted(guard->flow.limbs))
        return LS_FAULT;
    ls_guard_accept(guard->call->verdict.limbs, guard->call->verdict.limbs, guard->flow.limbs);
    /* A store since that check may have gone astray. Each one after this is a wipe's. */
    return LS_STRAYS ? ls_port_check_result(guard) : LS_OK;
}

static uint32_t token_of(const ls_guard *guard, ls_status status)
{
    if (status == LS_BAD_KEY)
        return guard->refusal;
    if (status == LS_RNG_FAILED && !IS_ADAPTED(guard))
        return LS_TOKEN(LS_VERDICT(LS_RNG_FAILED));
    return LS_TOKEN(0);
}

/* The verdict goes first, since a fault may send a success here. The outputs get zeros, or noise
 * where zeros could pass for a secret. */
LS_APART static void refuse(ls_guard *guard, ls_status status)
{
    ls_set_refusal(guard->call, token_of(guard, status));
    /* A request that was bound to a wrong job would have other memory copied out. */
    if (LS_STRAYS && guard->request.ports[LS_OUT].own != guard->result)
        close_ports(guard, status);
#if LS_STRAYS
    ls_port_restore_public(guard);
#endif
    wipe_secrets(guard);
    if (IS_ADAPTED(guard) || status == LS_RNG_FAILED || !guard->request.ports[LS_OUT].size ||
        draw_noise(guard) != LS_OK)
        ls_erase(LS_OK, guard->result, sizeof guard->result);
    ls_port_overwrite(guard, LS_OUT);
    ls_port_overwrite(guard, LS_KEY);
    ls_port_overwrite(guard, LS_SECRET);
}

LS_APART void ls_job_finish(ls_guard *guard, ls_status status)
{
    if (status != LS_OK || (status = deliver(guard)) != LS_OK)
        refuse(guard, status);
}
