/* Runs many calls of one image to their ends, 32 at a time. fault_engine.py mirrors these types.
 *
 * Each lane has a pc of its own. The lanes that are at one place run as a group, and the others
 * wait. Which group runs next decides only the speed: a lane ends as it would alone.
 *
 * The 32 lanes are a warp, as on a GPU, and they come together again at barriers.
 *
 * A call is a snapshot of a core with one lane: ROW_WORDS of registers, the RAM and a `progress`.
 */
#define LANES 32
#define APART 1
#include "thumb_execute.h"

#define ROW_WORDS 64
#define FEWEST 3 /* lanes that are cheaper here than alone */
#define LAG 6000 /* instructions by which a group may fall behind the largest */
#define FAR 20000 /* instructions to a station */
#define TILE 16 /* words that are moved between a call and its lane at a time */

typedef uint32_t tile __attribute__((vector_size(4 * TILE), aligned(4)));
typedef stop runner(const board *, progress *, void *, void *, uint64_t, const probe *);

typedef struct {
    const board *board;
    runner *alone;        /* the core with one lane */
    const uint8_t *barriers; /* for each halfword of the image, whether a long kernel starts */
    word *ram;            /* the lanes' */
    uint32_t *calls;      /* one in each slot */
    uint8_t *stops;       /* of each slot */
    uint64_t *digests;    /* of each slot's state, where another may join it; otherwise 0 */
    size_t slots;
} engine;

typedef struct {
    word r[ROWS], kept[ROW_WORDS]; /* of the group, and of the lanes that wait */
    word pc, condition, executed, until;
    word rank; /* see `rank_of` */
    group group;
    lanes waiting, barred; /* the second are among the first */
    lanes chasing;
    uint32_t station;
    uint64_t random[LANES];
    uint8_t ended[LANES];
    const engine *engine;
} warp;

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

/* ---- Groups ---- */

/* Between barriers, the deepest call runs first and then the lowest address, so that the two sides
 * of a branch meet where they join. */
#define DEPTH_UNIT (1u << 24)
#define LEVEL (128 * DEPTH_UNIT)

INLINE uint32_t rank_of(const board *b, uint32_t level, uint32_t pc)
{
    return level | (pc - b->flash_start) % DEPTH_UNIT;
}

INLINE int is_barrier(const engine *h, uint32_t pc)
{
    const uint32_t at = pc - h->board->flash_start;

    return at < h->board->image_size && h->barriers[at / 2];
}

INLINE uint32_t least(word x, lanes among)
{
    return __builtin_reduce_min(x | ~mask_of(among));
}

#define EACH_REGISTER(b) \
    for (unsigned row = 0; row < BUS; row = row == LR && !(b)->variant ? N : row + 1)

/* Some of the group stop at `pc`, `done` instructions after it was formed. */
static void leave(warp *s, lanes some, uint32_t pc, uint32_t condition, uint32_t done)
{
    const word mask = mask_of(some);

    EACH_REGISTER(s->engine->board) s->kept[row] = choose(mask, s->r[row], s->kept[row]);
    s->pc = choose(mask, all(pc), s->pc);
    s->condition = choose(mask, all(condition), s->condition);
    s->executed += mask & done;
}

static void end(warp *s, lanes some, stop why)
{
    EACH_OF(some) s->ended[lane] = (uint8_t)why;
}

/* Lanes that have left wait at their pc, unless they have gone as far as they should. */
static void queue(warp *s, lanes some, uint32_t pc, uint32_t level)
{
    const board *const b = s->engine->board;
    const int barred = is_barrier(s->engine, pc);

    if (pc & 1) {
        end(s, some, BAD_JUMP);
        return;
    }
    if (pc - b->flash_start < b->image_size)
        some &= lanes_of((word)(s->executed < s->until));
    if (barred)
        some &= lanes_of((word)(s->executed < s->station));
    s->rank = choose(mask_of(some), all(rank_of(b, barred ? LEVEL : level, pc)), s->rank);
    s->waiting |= some;
    s->barred |= barred ? some : 0;
}

static lanes same_place(const warp *s, lanes of)
{
    const unsigned lane = (unsigned)__builtin_ctzll(of);

    return s->waiting & ~lanes_of((s->pc ^ s->pc[lane]) | (s->kept[SP] ^ s->kept[SP][lane]) |
                                  (s->condition ^ s->condition[lane]));
}

/* All lanes go on to a barrier before any passes one. Then the largest group does, unless another
 * is far behind it: that one runs until it has caught up. */
static lanes next_group(warp *s)
{
    const lanes between = s->waiting & ~s->barred;
    lanes largest = 0, last;
    uint32_t earliest;

    if (between)
        return same_place(s, between & ~lanes_of(s->rank ^ least(s->rank, between)));
    for (lanes left = s->waiting, some; left; left &= ~some)
        if (some = same_place(s, left), __builtin_popcountll(some) > __builtin_popcountll(largest))
            largest = some;
    earliest = least(s->executed, s->waiting);
    last = same_place(s, s->waiting & ~lanes_of(s->executed ^ earliest));
    if (last == largest || earliest + (last & s->chasing ? 0 : LAG) >= least(s->executed, largest))
        return s->chasing = 0, largest;
    return s->chasing = last;
}

/* Lanes that ask for the same bytes at the same place are served at once. */
static void serve(warp *s, core *c, convention as)
{
    lanes served = 0, same;

    for (lanes left = s->group.running; left; left &= ~same) {
        const unsigned first = (unsigned)__builtin_ctzll(left);
        const uint32_t out = s->r[as.out][first], length = s->r[as.out + 1][first];
        uint64_t state = s->random[first];

        same = left & ~lanes_of((s->r[as.out] ^ out) | (s->r[as.out + 1] ^ length));
        EACH_OF(same) if (s->random[lane] != state) same &= ~((lanes)1 << lane);
        enrol(&s->group, same);
        for (uint32_t i = 0; i < length && store(c, all(out + i), 1, all(draw(&state))); i++)
            continue;
        EACH_OF(same) s->random[lane] = state;
        served |= s->group.running;
    }
    enrol(&s->group, served);
    s->r[0] = all(as.success);
}

/* What the group does outside the image. */
static stop call_out(warp *s, core *c, uint32_t pc)
{
    const board *const b = c->board;
    word back;

    if (!is_source(b, pc))
        return pc == b->home ? RETURNED : BAD_JUMP;
    serve(s, c, convention_at(b, pc));
    back = s->r[LR] - 1;
    back = choose((word)((back == b->source) | (back == BYTES_SOURCE(b))), back, back + 1);
    return s->group.running ? jump(c, back) : BAD_ACCESS;
}

static void disperse(warp *s, uint32_t condition, uint32_t done, uint32_t level)
{
    const word next = s->group.targets - 1;

    leave(s, s->group.running, 0, condition, done);
    s->pc = choose(s->group.mask, next, s->pc);
    for (lanes left = s->group.running, some; left; left &= ~some) {
        const uint32_t pc = next[__builtin_ctzll(left)];

        some = left & ~lanes_of(next ^ pc);
        queue(s, some, pc, level);
    }
}

INLINE uint32_t level_after(const op *o, uint32_t level)
{
    if (o->kind == BL || o->kind == BLX)
        return level - DEPTH_UNIT;
    if (o->kind == BX || (o->kind == LOAD && o->d == PC) ||
        (o->kind == LOAD_MANY && !o->d && o->imm >> PC & 1))
        return level + DEPTH_UNIT;
    return level;
}

/* Runs the group until it ends, splits, or should wait for others. */
static void run_group(warp *s)
{
    const board *const b = s->engine->board;
    group *const p = &s->group;
    const uint32_t budget = least(s->until - s->executed, p->running);
    const uint32_t rival = least(s->rank, s->waiting & ~s->barred);
    const uint32_t latest = ~least(~s->executed, p->running);
    uint32_t pc = s->pc[p->leader], level = s->rank[p->leader] & -DEPTH_UNIT, done = 0;
    core c = {.r = s->r, .ram = s->engine->ram, .group = p, .board = b, .ram_start = b->ram_start,
              .ram_size = b->ram_size, .condition = s->condition[p->leader]};

    do {
        const lanes before = p->running;
        stop why = PAUSED;

        if (pc - b->flash_start >= b->image_size) {
            why = call_out(s, &c, pc);
            level += DEPTH_UNIT;
        } else {
            op *const o = (op *)b->cache + (pc - b->flash_start) / 2;
            const uint32_t condition = c.condition;
            lanes idle = 0;

            if (done == budget)
                break;
            if (o->kind == UNDECODED)
                *o = decode(b, pc);
            if (o->common && !condition) {
                uint64_t left = budget - done;
                const op *const next = coast(s->r, c.ram, p, b, o, &left);

                pc += 2 * (uint32_t)(next - o), done = budget - (uint32_t)left;
                if (next != o)
                    continue;
            }
            c.next = pc + o->size;
            if (condition)
                idle = before & ~lanes_of(holds(s->r, condition >> 4));
            if (idle && idle != before) { /* they pass over it, and the others come back to it */
                leave(s, idle, c.next, next_condition(condition), done + 1);
                queue(s, idle, c.next, level);
                enrol(p, before & ~idle);
                break;
            }
            if (!idle)
                why = execute(&c, o), level = level_after(o, level);
            if (condition)
                c.condition = next_condition(c.condition);
            done++;
        }
        if (before != p->running) {
            leave(s, before & ~p->running, pc, 0, done);
            end(s, before & ~p->running, BAD_ACCESS);
        }
        if (why == DIVERGED) {
            disperse(s, c.condition, done, level);
            return;
        }
        if (why) {
            leave(s, p->running, pc, c.condition, done);
            end(s, p->running, why);
            return;
        }
        pc = c.next;
    } while (rank_of(b, level, pc) < rival &&
             !((s->waiting || latest + done >= s->station) && is_barrier(s->engine, pc)));
    leave(s, p->running, pc, c.condition, done);
    queue(s, p->running, pc, level);
}

/* ---- Between calls and lanes ---- */

/* Most of the RAM is the same in all calls, and most stays so. Such tiles are not moved by words. */
static void gather(word *rows, uint32_t *const calls[], unsigned count, size_t first, size_t words)
{
    tile differences[words / TILE];

    memset(differences, 0, sizeof differences);
    for (unsigned lane = 1; lane < count; lane++)
        for (size_t t = 0; t < words / TILE; t++)
            differences[t] |= ((tile *)(calls[lane] + first))[t] ^ ((tile *)(calls[0] + first))[t];
    for (size_t at = 0; at < words; at += TILE) {
        const unsigned apart = __builtin_reduce_or(differences[at / TILE]) ? count : 0;

        for (size_t i = at; i < at + TILE; i++)
            rows[i] = all(calls[0][first + i]);
        for (unsigned lane = 1; lane < apart; lane++)
            for (size_t i = at; i < at + TILE; i++)
                rows[i][lane] = calls[lane][first + i];
    }
}

static void scatter(const word *rows, uint32_t *const calls[], unsigned count, size_t first,
                    size_t words)
{
    const word present = mask_of(~(lanes)0 >> (LANES - count));
    tile firsts[words / TILE];
    uint8_t apart[words / TILE];

    for (size_t t = 0; t < words / TILE; t++) {
        word differences = all(0);

        for (size_t i = 0; i < TILE; i++) {
            firsts[t][i] = rows[t * TILE + i][0];
            differences |= rows[t * TILE + i] ^ rows[t * TILE + i][0];
        }
        apart[t] = __builtin_reduce_or(differences & present) != 0;
    }
    for (unsigned lane = 0; lane < count; lane++)
        memcpy(calls[lane] + first, firsts, sizeof firsts);
    for (size_t at = 0; at < words; at += TILE)
        for (unsigned lane = 1; apart[at / TILE] && lane < count; lane++)
            for (size_t i = at; i < at + TILE; i++)
                calls[lane][first + i] = rows[i][lane];
}

/* Whether those that wait are better run alone. Near a station they stay, to find a barrier. */
static int is_sparse(const warp *s)
{
    return __builtin_popcountll(s->waiting) < FEWEST &&
           (!s->waiting || least(s->executed, s->waiting) + FAR < s->station);
}

static void run_batch(warp *s, uint32_t *const calls[], const uint32_t until[], unsigned count)
{
    const engine *const h = s->engine;
    const board *const b = h->board;

    gather(s->kept, calls, count, 0, ROW_WORDS);
    gather(h->ram, calls, count, ROW_WORDS, b->ram_size / 4);
    s->waiting = s->barred = s->chasing = 0;
    for (unsigned lane = 0; lane < count; lane++) {
        const progress *const at = progress_of(b, calls[lane]);

        s->pc[lane] = (uint32_t)at->pc, s->condition[lane] = (uint32_t)at->condition;
        s->executed[lane] = (uint32_t)at->executed, s->random[lane] = at->random[0];
        s->until[lane] = until[lane] > at->executed ? until[lane] : (uint32_t)at->executed;
        s->ended[lane] = PAUSED;
        queue(s, (lanes)1 << lane, s->pc[lane], LEVEL);
    }
    while (!is_sparse(s)) {
        enrol(&s->group, next_group(s));
        s->waiting &= ~s->group.running, s->barred &= ~s->group.running;
        EACH_REGISTER(b) s->r[row] = s->kept[row];
        run_group(s);
    }
    scatter(s->kept, calls, count, 0, ROW_WORDS);
    scatter(h->ram, calls, count, ROW_WORDS, b->ram_size / 4);
    for (unsigned lane = 0; lane < count; lane++) {
        progress *const at = progress_of(b, calls[lane]);

        at->pc = s->pc[lane], at->condition = s->condition[lane];
        at->executed = s->executed[lane], at->random[0] = s->random[lane];
    }
    EACH_OF(s->waiting) {
        const uint32_t goal = until[lane] < s->station ? until[lane] : s->station;

        s->ended[lane] = (uint8_t)run_alone(h, calls[lane], goal);
    }
}

/* The calls in these slots run until they stop, have run until[i] instructions in all, or come to a
 * barrier after `station` of them. */
void run_calls(const engine *h, size_t count, const uint32_t slots[], const uint32_t until[],
               uint32_t station)
{
    warp s __attribute__((aligned(64))) = {.engine = h, .station = station};

    for (size_t first = 0, size; first < count; first += size) {
        const size_t batches = (count - first + LANES - 1) / LANES;
        uint32_t *batch[LANES];

        size = (count - first) / batches;
        for (size_t i = 0; i < size; i++)
            batch[i] = call_at(h, slots[first + i]);
        run_batch(&s, batch, until + first, (unsigned)size);
        for (size_t i = 0; i < size; i++)
            h->stops[slots[first + i]] = s.ended[i], h->digests[slots[first + i]] = 0;
    }
}

/* ---- Faults ---- */

enum { SKIP };

typedef struct {
    uint32_t at, kind, operand, value;
} injection;

/* A skipped instruction is a NOP, in an IT block too. */
static void apply(const board *b, uint32_t *call, const injection *fault)
{
    progress *const at = progress_of(b, call);

    if (fault->kind != SKIP)
        call[fault->operand] = fault->value;
    for (uint32_t i = 0; fault->kind == SKIP && i < fault->operand; i++) {
        const uint8_t *const high = constant_byte(b, (uint32_t)at->pc + 1);

        at->pc += high && *high >= 0xE8 ? 4 : 2;
        at->condition = next_condition((uint32_t)at->condition);
        at->executed++;
    }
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
 * to get there; or else itself. */
void find_twins(const engine *h, size_t count, const uint32_t slots[], uint32_t twins[])
{
    for (size_t i = 0; i < count; i++) {
        uint32_t *const call = call_at(h, twins[i] = slots[i]);
        uint64_t own;
        size_t other = 0;

        if (h->stops[slots[i]] != PAUSED)
            continue;
        call[SINK] = call[BUS] = 0; /* nothing reads these */
        own = digest(call, words_of(h->board)) | 1;
        while (other < h->slots &&
               (h->digests[other] != own || !is_same(h->board, call, call_at(h, other))))
            other++;
        if (other < h->slots)
            twins[i] = (uint32_t)other;
        else
            h->digests[slots[i]] = own;
    }
}
