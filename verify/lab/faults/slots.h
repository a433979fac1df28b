/* The part of a fault engine that no ISA changes: it keeps calls in slots, injects their faults,
 * and finds those that have joined. engine.py mirrors `engine`.
 *
 * A call is a snapshot of a core with one lane: ROW_WORDS of registers, the RAM and a `progress`.
 * The includer has defined `word`, and defines the two functions below and `run_calls`.
 */
#ifndef SLOTS_H
#define SLOTS_H

#include <string.h>

#include "../core.h"

#define ROW_WORDS 64
#define TABLE_BITS 18
#define TILE 16 /* words that are moved between a call and its lane at a time */

typedef uint32_t tile __attribute__((vector_size(4 * TILE), aligned(4)));
typedef stop runner(const board *, progress *, void *, void *, uint64_t, const probe *);

typedef struct {
    const board *board;
    runner *alone;           /* the core with one lane */
    uint8_t *barriers;       /* for each halfword of the image, whether a long kernel starts */
    word *ram;               /* the lanes' */
    uint32_t *calls;         /* one in each slot */
    uint8_t *stops;          /* of each slot */
    uint64_t *digests;       /* of each slot's state, where another may join it; otherwise 0 */
    const void *stretches;   /* for an engine that has any, they are marked among the barriers */
    uint32_t *by_digest;     /* the slot that last had a digest with these top bits */
} engine;

enum { SKIP };

typedef struct {
    uint32_t at, kind, operand, value;
} injection;

static void apply(const board *b, uint32_t *call, const injection *fault);

/* Clears the rows that no instruction reads. */
static void forget(uint32_t *call);

static size_t words_of(const board *b)
{
    return ROW_WORDS + b->ram_size / 4;
}

static size_t size_of_call(const board *b)
{
    return 4 * words_of(b) + sizeof(progress) + sizeof(uint64_t);
}

static uint32_t *call_at(const engine *h, size_t slot)
{
    return h->calls + slot * size_of_call(h->board) / 4;
}

static progress *progress_of(const board *b, uint32_t *call)
{
    return (progress *)(call + words_of(b));
}

static stop run_alone(const engine *h, uint32_t *call, uint64_t until)
{
    progress *const at = progress_of(h->board, call);

    return h->alone(h->board, at, call, call + ROW_WORDS,
                    until > at->executed ? until - at->executed : 0, 0);
}

/* For `run_calls`: the calls of the first few of these slots, so that no batch has more than `lanes`
 * and all are about as large. Returns their number. */
static unsigned take_batch(const engine *h, uint32_t *batch[], const uint32_t slots[], size_t count,
                           unsigned lanes)
{
    const unsigned size = (unsigned)(count / ((count + lanes - 1) / lanes));

    for (unsigned i = 0; i < size; i++)
        batch[i] = call_at(h, slots[i]);
    return size;
}

/* Those calls have run, so none may be joined in the state that it had before. */
static void note_ends(const engine *h, const uint32_t slots[], const uint8_t ended[], unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        h->stops[slots[i]] = ended[i], h->digests[slots[i]] = 0;
}

/* `clean` goes on to each fault in turn, and a copy of it gets the fault. The copy then runs alone
 * until `settled[i]`, since many crash at once. */
void inject(const engine *h, size_t count, const uint32_t slots[], const injection faults[],
            const uint32_t settled[], uint32_t *clean)
{
    stop why = PAUSED;

    for (size_t i = 0; i < count; i++) {
        uint32_t *const call = call_at(h, slots[i]);

        why = why ? why : run_alone(h, clean, faults[i].at);
        memcpy(call, clean, size_of_call(h->board));
        if (!why)
            apply(h->board, call, &faults[i]);
        h->stops[slots[i]] = (uint8_t)(why ? why : run_alone(h, call, settled[i]));
    }
}

/* ---- Calls that have become one ---- */

static uint64_t digest(const uint32_t *words, size_t count)
{
    tile sums = {0}, sums_of_sums = {0};
    uint64_t result = 0;

    for (size_t t = 0; t < count / TILE; t++)
        sums_of_sums += sums += ((const tile *)words)[t];
    for (size_t i = 0; i < TILE; i++)
        result = (result + sums[i]) * 0x9E3779B97F4A7C15u + sums_of_sums[i];
    return result << 1;
}

static int is_same(const board *b, uint32_t *x, uint32_t *y)
{
    const progress *const p = progress_of(b, x), *const q = progress_of(b, y);

    return p->pc == q->pc && p->condition == q->condition && p->random[0] == q->random[0] &&
           !memcmp(x, y, 4 * words_of(b));
}

/* For each of these slots, another whose call is paused in the very same state, whatever it took
 * to get there; or else itself. A table of slots by digest finds it. A slot that has been
 * pushed out of the table is not joined, which costs only time. */
void find_twins(const engine *h, size_t count, const uint32_t slots[], uint32_t twins[])
{
    for (size_t i = 0; i < count; i++) {
        uint32_t *const call = call_at(h, twins[i] = slots[i]), *entry;
        uint64_t own;

        if (h->stops[slots[i]] != PAUSED)
            continue;
        forget(call);
        own = digest(call, words_of(h->board)) + progress_of(h->board, call)->pc;
        own = own * 0x9E3779B97F4A7C15u | 1;
        entry = &h->by_digest[own >> (64 - TABLE_BITS)];
        if (h->digests[*entry] == own && is_same(h->board, call, call_at(h, *entry)))
            twins[i] = *entry;
        else
            h->digests[*entry = slots[i]] = own;
    }
}

#endif
