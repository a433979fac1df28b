/* Steps simavr under the monitor, as a child process of emulator.py.
 *
 * Once:      reads a `chip`, the flash and each flash word's function; answers with one byte.
 * Each call: reads a `call` and the RAM; answers with both, and the cycles of each function.
 *
 * An instruction is checked before it runs, so simavr never sees one that breaks a rule.
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <simavr/sim_avr.h>
#include <simavr/sim_core.h>

#include "decode.h"
#include "../../harness/monitor.h"

#define SCRIBBLE 128 /* bytes that an interrupt's return address and its handler overwrite */
#define XMEGA_HOLD 4 /* instructions for which a write to SPL holds interrupts off */
#define OPCODES 0x10000

typedef struct {
    uint32_t xmega, pc_bytes, has_rampz;
    uint32_t ram_start, ram_size;
    uint32_t image_start, image_end;
    uint32_t home; /* calls return here */
    uint32_t function_count;
} chip;

typedef struct {
    monitor m;       /* its pc is the entry, to begin with */
    uint64_t masked; /* the most cycles at a stretch in which no interrupt could be taken */
    uint8_t registers[32];
    uint16_t sp;
    uint8_t sreg, rampz, eind;
    char fault[96]; /* the monitor's, whose pointer means nothing in another process */
} call;

typedef struct {
    chip chip;
    avr_t *avr;
    instruction *decoded; /* by opcode */
    uint16_t *function;   /* by flash word */
    uint64_t *profile;    /* by function */
} emulator;

/* What decides whether an interrupt can be taken, and where it would push. */
typedef struct {
    uint32_t stack; /* one above SP, as it last was when both its halves belonged together */
    int awaited;    /* the half of SP that is still to be written, or 0 */
    int just_enabled;
    int hold; /* instructions left of an XMEGA's hold */
} guard;

static int in_image(const chip *c, uint32_t address)
{
    return address >= c->image_start && address < c->image_end;
}

/* Below the return address, an empty handler pushes r1, r0 and SREG, and may push RAMPZ. */
static void interrupt(const emulator *e, const monitor *m, uint32_t stack)
{
    avr_t *avr = e->avr;
    uint8_t pushed[] = {avr->data[1], avr->data[0], 0, avr->data[AVR_IO_TO_DATA(IO_RAMPZ)]};

    READ_SREG_INTO(avr, pushed[2]);
    scribble(m, avr->data + stack, stack, SCRIBBLE);
    for (unsigned i = 0; i < sizeof pushed; i++)
        push_register(m, avr->data + stack, stack, e->chip.pc_bytes + 1 + i, pushed[i], 1);
}

static void watch_stack(monitor *m, guard *g, instruction in)
{
    int pushes = in.kind == PUSH;
    uint32_t first = pushes ? g->stack - in.operand : g->stack;

    if (g->awaited)
        fail(m, "it uses a half-written stack pointer", m->pc);
    if (first < m->stack_floor)
        fail(m, "the stack outgrows the chip's RAM", first);
    watch_access(m, first, in.operand, pushes, first);
    g->stack = pushes ? first : first + in.operand;
}

static void watch_flash(const emulator *e, monitor *m, instruction in)
{
    uint32_t address = pair_at(e->avr->data, POINTER_Z);

    if (in.kind == ELPM)
        address |= (uint32_t)e->avr->data[AVR_IO_TO_DATA(IO_RAMPZ)] << 16;
    digest(&m->addresses, address);
    if (!in_image(&e->chip, address))
        fail(m, "it reads flash outside the image", address);
}

static void check(const emulator *e, monitor *m, guard *g, instruction in)
{
    const avr_t *avr = e->avr;

    switch (in.kind) {
    case INDIRECT:
        watch_access(m, (uint16_t)(pair_at(avr->data, in.operand) + in.offset), 1, in.writes,
                     g->stack);
        break;
    case DIRECT:
        watch_access(m, pair_at(avr->flash, m->pc + 2), 1, in.writes, g->stack);
        break;
    case PUSH:
    case POP:
        watch_stack(m, g, in);
        break;
    case LPM:
    case ELPM:
        watch_flash(e, m, in);
        break;
    case ABSENT:
        fail(m, "the chip has no such instruction", m->pc);
        break;
    case UNDEFINED:
        fail(m, "the result is undefined: the operand is part of the pointer that moves", m->pc);
        break;
    case SYSTEM:
        fail(m, "it runs an instruction that is not for a library", m->pc);
        break;
    case PERIPHERAL:
        fail(m, "it uses an I/O register that is not the CPU's", m->pc);
        break;
    }
}

static void after_out(const emulator *e, monitor *m, guard *g, int port)
{
    g->hold = e->chip.xmega && port == IO_SPL ? XMEGA_HOLD : 0; /* any other write ends it */
    if (port != IO_SPL && port != IO_SPH)
        return;
    if (port != g->awaited) {
        g->awaited = port == IO_SPL ? IO_SPH : IO_SPL;
        return;
    }
    g->awaited = 0;
    g->stack = pair_at(e->avr->data, R_SPL) + 1;
    if (g->stack > m->stack_top)
        fail(m, "the stack pointer is not fit for an interrupt", g->stack - 1);
}

/* Runs one instruction and returns its cycles. */
static uint32_t step(const emulator *e, instruction in)
{
    avr_t *avr = e->avr;
    uint32_t pc = avr->pc;

    avr->cycle = avr->run_cycle_count = 0; /* with cycles in hand, simavr would run on */
    avr->pc = avr_run_one(avr);
    if (skipped_too_far(in, avr->flash, pc, avr->pc)) {
        avr->pc -= 2;
        avr->cycle--;
    }
    return (uint32_t)avr->cycle + (e->chip.xmega ? in.xmega : 0);
}

static void run(const emulator *e, call *c)
{
    avr_t *avr = e->avr;
    monitor *m = &c->m;
    guard g = {.stack = c->sp + 1u};
    uint64_t masked = 0;

    for (avr->pc = m->pc; avr->pc != e->chip.home;) {
        uint32_t pc = avr->pc;
        int enabled = avr->sreg[S_I], open = enabled && !g.just_enabled && !g.hold;

        if (!in_image(&e->chip, pc))
            fail(m, "it jumps outside the image", pc);
        watch_instruction(m, pc, g.stack);
        if (open && g.awaited)
            fail(m, "an interrupt could find the stack pointer half-written", pc);
        if (m->fault)
            return;
        if (open && m->interrupts)
            interrupt(e, m, g.stack);
        instruction in = e->decoded[pair_at(avr->flash, pc)];
        if (in.kind != PLAIN)
            check(e, m, &g, in);
        if (m->fault)
            return;

        uint32_t cycles = step(e, in);
        e->profile[e->function[pc / 2]] += cycles;
        watch_cycles(m, cycles);
        masked = open ? 0 : masked + cycles;
        if (masked > c->masked)
            c->masked = masked;
        g.just_enabled = !enabled && avr->sreg[S_I];
        g.hold -= g.hold > 0;
        if (in.kind == OUT)
            after_out(e, m, &g, in.operand);
        if (in.kind == BRANCH) /* one to the next instruction shows only in its time */
            digest(&m->path, cycles);
    }
}

static void serve(const emulator *e, call *c)
{
    avr_t *avr = e->avr;
    uint8_t *io = avr->data + AVR_IO_TO_DATA(0);

    memset(e->profile, 0, e->chip.function_count * sizeof *e->profile);
    memcpy(avr->data, c->registers, sizeof c->registers);
    _avr_sp_set(avr, c->sp);
    SET_SREG_FROM(avr, c->sreg);
    io[IO_RAMPZ] = c->rampz;
    io[IO_EIND] = c->eind;
    run(e, c);
    memcpy(c->registers, avr->data, sizeof c->registers);
    c->sp = _avr_sp_get(avr);
    READ_SREG_INTO(avr, c->sreg);
    c->eind = io[IO_EIND];
    snprintf(c->fault, sizeof c->fault, "%s", c->m.fault ? c->m.fault : "");
    c->m.fault = NULL;
}

/* The end of the input is the parent's way to say that it is done, or gone. */
static void receive(void *into, size_t size)
{
    if (fread(into, 1, size, stdin) != size)
        exit(EXIT_SUCCESS);
}

static void *needed(void *pointer)
{
    if (!pointer)
        exit(EXIT_FAILURE);
    return pointer;
}

static void set_up(emulator *e)
{
    const chip *c = &e->chip;

    receive(&e->chip, sizeof e->chip);
    e->avr = needed(avr_make_mcu_by_name(c->pc_bytes == 3 ? "atmega2560" : "atmega1284p"));
    e->avr->ramend = c->ram_start + c->ram_size - 1;
    if (avr_init(e->avr) || c->image_end > e->avr->flashend + 1)
        exit(EXIT_FAILURE);
    e->decoded = needed(calloc(OPCODES, sizeof *e->decoded));
    e->function = needed(calloc(c->image_end / 2 + 1, sizeof *e->function));
    e->profile = needed(calloc(c->function_count, sizeof *e->profile));
    for (unsigned op = 0; op < OPCODES; op++)
        e->decoded[op] = decode(op, c->pc_bytes, c->has_rampz);
    receive(e->avr->flash, c->image_end);
    receive(e->function, (c->image_end + 1) / 2 * sizeof *e->function);
}

int main(void)
{
    FILE *answers = needed(fdopen(dup(STDOUT_FILENO), "wb"));
    emulator e;
    call c;

    dup2(STDERR_FILENO, STDOUT_FILENO); /* simavr prints its messages there */
    set_up(&e);
    uint8_t *ram = e.avr->data + e.chip.ram_start;
    fputc(0, answers);
    while (!fflush(answers)) {
        receive(&c, sizeof c);
        receive(ram, e.chip.ram_size);
        serve(&e, &c);
        fwrite(&c, sizeof c, 1, answers);
        fwrite(ram, 1, e.chip.ram_size, answers);
        fwrite(e.profile, sizeof *e.profile, e.chip.function_count, answers);
    }
    return EXIT_FAILURE;
}
