#include "limbsmith_ports.h"

/* Read anew for each block, so one fault misplaces one block. */
typedef const volatile ls_port *view;

/* A wrong pointer or number would make any memory a port, and so copy anything anywhere. */
static int is_sealed(view port)
{
    const uintptr_t use = LS_USE_OF(port);

    return use == LS_READ || use == LS_WRITTEN;
}

LS_APART static void copy_in(view port)
{
    LS_EACH_BLOCK(at, port->size, 8)
        if (!LS_STRAYS || is_sealed(port))
            ls_guard_copy(port->own + at, LS_CALLERS(port) + at);
}

/* The next block that is written to the caller. Its place is worked out, checked and used by three
 * functions, so no one fault puts it outside the caller's buffer, or takes it from elsewhere. */
typedef volatile struct {
    uint8_t *to;
    const uint8_t *from;
} block;

LS_APART static int is_within(block *next, view port)
{
    const uintptr_t at = (uintptr_t)next->to + port->callers;

    return LS_USE_OF(port) == LS_WRITTEN && at < port->size && at + 8 <= port->size &&
           at == (uintptr_t)next->from - (uintptr_t)port->own;
}

/* With no flow count, it is written in any case.
 *
 * The stores at the end keep the kernel's call away from this function's last instructions. A fault
 * that skipped both would run on into whatever is linked next, with the caller's pointer as its
 * first argument. */
LS_APART static void write_block(block *next, const ls_limb *flow)
{
    if (flow)
        ls_guard_release(next->to, next->from, flow);
    else
        ls_guard_copy(next->to, next->from);
    next->to = NULL;
    next->from = NULL;
}

LS_APART static void copy_out(view port, const ls_limb *flow)
{
    block next;

    LS_EACH_BLOCK(at, port->size, 8) {
        next.to = LS_CALLERS(port) + at;
        next.from = port->own + at;
        if (is_within(&next, port))
            write_block(&next, flow);
    }
}

LS_APART static ls_status compare(view port)
{
    return ls_guard_compare(port->own, LS_CALLERS(port), port->size);
}

LS_APART static int overlap(view a, view b)
{
    return a->size && b->size && ls_overlap(LS_CALLERS(a), a->size, LS_CALLERS(b), b->size);
}

LS_APART static void sum_output(const ls_guard *guard, uint8_t sum[4])
{
    const view out = &guard->request.ports[LS_OUT];

    ls_guard_checksum(sum, LS_CALLERS(out), (unsigned)out->size / 2);
}

LS_APART ls_status ls_port_check(ls_guard *guard, unsigned port)
{
    const ls_status status = compare(&guard->request.ports[port]);

    ls_wipe_stack();
    LS_TRY(status);
    LS_STEP(guard);
    return LS_OK;
}

LS_APART void ls_port_copy(ls_guard *guard, unsigned port)
{
    copy_in(&guard->request.ports[port]);
    ls_wipe_stack();
}

LS_APART ls_status ls_port_read(ls_guard *guard, unsigned port)
{
    LS_WATCHDOG();
    copy_in(&guard->request.ports[port]);
    return ls_port_check(guard, port);
}

/* The test here keeps the caller's bytes as they are. The kernel's own would write zeros. */
LS_APART ls_status ls_port_write(ls_guard *guard, unsigned port, unsigned steps)
{
    guard->flow.count.due = ls_little(steps);
    if (ls_guard_is_miscounted(guard->flow.limbs))
        return LS_FAULT;
    copy_out(&guard->request.ports[port], guard->flow.limbs);
    ls_wipe_stack();
    return LS_OK;
}

LS_APART void ls_port_overwrite(ls_guard *guard, unsigned port)
{
    copy_out(&guard->request.ports[port], NULL);
    ls_wipe_stack();
}

LS_APART int ls_ports_overlap(const ls_guard *guard, unsigned a, unsigned b)
{
    const int found = overlap(&guard->request.ports[a], &guard->request.ports[b]);

    ls_wipe_stack();
    return found;
}

LS_APART ls_status ls_port_check_result(ls_guard *guard)
{
    ls_status status;

    ls_erase(LS_OK, guard->result, sizeof guard->checksum);
    sum_output(guard, guard->result);
    status = ls_guard_compare(guard->checksum, guard->result, sizeof guard->checksum);
    ls_wipe_stack();
    return status;
}

#if LS_STRAYS

/* A message is public, so the C may load it. */
LS_APART static unsigned sum_bytes(view port)
{
    const volatile uint8_t *byte = LS_CALLERS(port);
    unsigned sum = 0;

    for (size_t left = port->size; left; left--)
        sum = (sum << 1 | sum >> 15) + *byte++;
    return sum;
}

LS_APART unsigned ls_port_sum_message(const ls_guard *guard)
{
    const unsigned sum = sum_bytes(&guard->request.ports[LS_MESSAGE]);

    ls_wipe_stack();
    return sum;
}

LS_APART static void sum_callers(view port, uint8_t sum[4])
{
    if (port->size)
        ls_guard_checksum(sum, LS_CALLERS(port), (unsigned)port->size / 2);
}

/* The copy is made now. If it were still zeros when a call refused, a key that has the checksum of
 * zeros would be written over with them. */
LS_APART void ls_port_keep_public(ls_guard *guard)
{
    copy_in(&guard->request.ports[LS_PUBLIC]);
    sum_callers(&guard->request.ports[LS_PUBLIC], guard->public_sum);
    ls_wipe_stack();
}

/* A copy that a stray write has reached may hold a secret. The kernel compares eight bytes, so the
 * four that follow the sum are compared with themselves. */
LS_APART static int is_copy_sound(ls_guard *guard, view port)
{
    const uint8_t *const before = (const uint8_t *)guard + offsetof(ls_guard, public_sum);

    ls_guard_copy(guard->checksum, before);
    ls_guard_checksum(guard->checksum, port->own, (unsigned)port->size / 2);
    return !ls_guard_differ(guard->checksum, before);
}

/* A buffer that has not changed is not written, so it may lie in flash. One that lies in the key
 * object has changed with that, and must stay so. */
LS_APART void ls_port_restore_public(ls_guard *guard)
{
    ls_port *const port = &guard->request.ports[LS_PUBLIC];

    if (LS_USE_OF(port) == LS_READ && compare(port) != LS_OK &&
        is_copy_sound(guard, port) && !overlap(port, &guard->request.ports[LS_KEY])) {
        port->seal += LS_WRITTEN - LS_READ;
        copy_out(port, NULL);
    }
    ls_wipe_stack();
}

#endif
