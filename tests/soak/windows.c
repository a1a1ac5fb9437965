/* One-sided communication. Every rank keeps a model of all parts of the window. In an epoch, each stretch of a part has
 * one use, whose outcome does not depend on timing. */
#include "soak.h"

enum { MOST_USES = 24, MOST_ACCESSES = 3, MOST_BUFFERS = 3 * MOST_USES * MOST_ACCESSES };

typedef enum { CREATED, OVER_ALLOC_MEM, ALLOCATED, SHARED, DYNAMIC, FLAVOURS } Flavour;
typedef enum { FENCE, POST, LOCK_ALL, LOCK_EACH, EPOCHS } Epoch;
typedef enum { PUT, GET, ACCUMULATE, REPLACE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP, INCREMENT, KINDS } Kind;

typedef struct {
    Team *team;
    MPI_Win handle;
    Flavour flavour;
    Epoch epoch;
    const Unit *unit;
    char *memory, *models[MOST_RANKS];
    long bytes[MOST_RANKS];
    MPI_Aint addresses[MOST_RANKS];
    int buffer_count, request_count;
    Data *buffers[MOST_BUFFERS];
    MPI_Request requests[MOST_BUFFERS];
} Window;

/* A stretch of a part, as a datatype at an offset. */
typedef struct {
    int target;
    long offset, units;
    Shape shape;
    Arithmetic arithmetic;
} Stretch;

static void open_window(Window *window, Dice *dice) {
    Team *team = window->team;
    MPI_Comm node;
    int local, scale = window->unit->bytes;
    long longest = 64 + pick_bytes(dice, (4 << 20) / team->size);
    for (int member = 0; member < team->size; member++) {
        long bytes = window->bytes[member] = one_in(dice, 10) ? 0 : (longest - below(dice, 64)) / scale * scale;
        make_pattern(window->models[member] = malloc(bytes + 1), bytes, roll(dice));
    }
    window->flavour = below(dice, FLAVOURS);
    if (window->flavour == SHARED) {
        MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
        MPI_Comm_size(node, &local), MPI_Comm_free(&node);
        if (local < team->size) window->flavour = ALLOCATED;
    }
    long bytes = window->bytes[team->me];
    if (window->flavour == CREATED || window->flavour == DYNAMIC) window->memory = malloc(bytes + 1);
    if (window->flavour == OVER_ALLOC_MEM) MPI_Alloc_mem(bytes + 1, MPI_INFO_NULL, &window->memory);
    if (window->flavour <= OVER_ALLOC_MEM) {
        MPI_Win_create(window->memory, bytes, scale, MPI_INFO_NULL, team->comm, &window->handle);
    } else if (window->flavour == DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, team->comm, &window->handle);
        MPI_Win_attach(window->handle, window->memory, bytes + 1);
        MPI_Get_address(window->memory, &window->addresses[team->me]);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, window->addresses, 1, MPI_AINT, team->comm);
    } else {
        (window->flavour == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(
            bytes, scale, MPI_INFO_NULL, team->comm, &window->memory, &window->handle);
    }
    watch_window(window->handle);
    note("flavour %d, words of %d", window->flavour, scale);
}

static void close_window(Window *window) {
    if (window->flavour == DYNAMIC) MPI_Win_detach(window->handle, window->memory);
    MPI_Win_free(&window->handle);
    if (window->flavour == CREATED || window->flavour == DYNAMIC) free(window->memory);
    if (window->flavour == OVER_ALLOC_MEM) MPI_Free_mem(window->memory);
    for (int member = 0; member < window->team->size; member++) free(window->models[member]);
}

/* Copies between a stretch of the model and its packed form. */
static void copy_model(Window *window, const Stretch *stretch, char *packed, bool into_model) {
    char *base = window->models[stretch->target] + stretch->offset;
    for (const Run *run = stretch->shape.runs; run < stretch->shape.runs + stretch->shape.run_count;
         packed += run++->bytes)
        memcpy(into_model ? base + run->offset : packed, into_model ? packed : base + run->offset, run->bytes);
}

/* An origin's buffer that holds `packed`, or must come to. Single words are plain. */
static Data *new_buffer(Window *window, long units, const char *packed, bool now, bool is_plain) {
    long bytes = units * window->unit->bytes;
    Data *data = is_plain ? new_data_of(contiguous_shape(window->unit, 1), 1, bytes) : new_data(window->unit, units);
    set_bytes(data, 0, packed, bytes, now);
    return window->buffers[window->buffer_count++] = data;
}

static void issue(Window *window, const Stretch *stretch, Kind kind, const char *operand, const char *before) {
    MPI_Win handle = window->handle;
    MPI_Datatype word = window->unit->type;
    MPI_Op op = kind == REPLACE ? MPI_REPLACE : stretch->arithmetic.op;
    int target = stretch->target;
    bool is_plain = kind >= FETCH_AND_OP, is_locked = window->epoch == LOCK_EACH;
    MPI_Aint place = window->flavour == DYNAMIC ? window->addresses[target] + stretch->offset
                                                : stretch->offset / window->unit->bytes;
    Data *out = kind == GET ? NULL : new_buffer(window, stretch->units, operand, true, is_plain);
    bool fetches = kind == GET || (kind >= GET_ACCUMULATE && kind != INCREMENT);
    Data *in = fetches ? new_buffer(window, stretch->units, before, false, is_plain) : NULL;
    bool has_request = window->epoch >= LOCK_ALL && !is_plain && one_in(&own, 3);
    MPI_Request *request = &window->requests[window->request_count];
    window->request_count += has_request;
    if (is_locked)
        MPI_Win_lock(kind == INCREMENT || one_in(&own, 3) ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, handle);
#define THERE target, place, 1, stretch->shape.type
#define EITHER(Name, name, ...) \
    (has_request ? MPI_R##name(__VA_ARGS__, handle, request) : MPI_##Name(__VA_ARGS__, handle))
    if (kind == PUT) EITHER(Put, put, BUFFER(out), THERE);
    if (kind == GET) EITHER(Get, get, BUFFER(in), THERE);
    if (kind == ACCUMULATE || kind == REPLACE) EITHER(Accumulate, accumulate, BUFFER(out), THERE, op);
    if (kind == GET_ACCUMULATE) EITHER(Get_accumulate, get_accumulate, BUFFER(out), BUFFER(in), THERE, op);
    if (kind == FETCH_AND_OP) MPI_Fetch_and_op(out->base, in->base, word, target, place, op, handle);
    if (kind == COMPARE_AND_SWAP) {
        /* The low bit of the operand says whether the comparison is to succeed. */
        Data *compared = new_buffer(window, 1, *operand & 1 ? before : operand, true, true);
        MPI_Compare_and_swap(out->base, compared->base, in->base, word, target, place, handle);
    }
    uint64_t value = 0;
    if (kind == INCREMENT) {
        /* Only the lock keeps these from losing each other's updates. */
        MPI_Get(&value, 1, word, THERE, handle), MPI_Win_flush(target, handle);
        fold(&stretch->arithmetic, &value, operand, 1), dawdle();
        MPI_Put(&value, 1, word, THERE, handle);
    }
    if (has_request && one_in(&own, 2)) MPI_Wait(request, MPI_STATUS_IGNORE), check_data(in);
    else if (!has_request && window->epoch >= LOCK_ALL && one_in(&own, 3))
        (one_in(&own, 2) ? MPI_Win_flush : MPI_Win_flush_local)(target, handle), check_data(in);
    if (is_locked) MPI_Win_unlock(target, handle);
}

/* Plans one use of a stretch, applies it to the model, and does this rank's part. */
static void use_stretch(Window *window, Dice *dice, long *used) {
    Kind kind = below(dice, window->epoch == LOCK_EACH ? KINDS : INCREMENT);
    Stretch stretch = {below(dice, window->team->size)};
    long word = window->unit->bytes, room = window->bytes[stretch.target] - used[stretch.target];
    stretch.units = kind >= FETCH_AND_OP ? 1 : pick_bytes(dice, room) / word;
    /* Libraries differ on a type's bounds, and so may roll differently for it. */
    Dice shaping = {roll(dice) + 1};
    stretch.shape =
        kind >= FETCH_AND_OP ? contiguous_shape(window->unit, 1) : pick_shape(&shaping, window->unit, stretch.units);
    stretch.arithmetic = pick_integer_arithmetic(dice, word);
    stretch.offset = MAX(used[stretch.target] - stretch.shape.low, 0);
    if (stretch.offset + stretch.shape.high > window->bytes[stretch.target]) return free_shape(&stretch.shape);
    used[stretch.target] = stretch.offset + stretch.shape.high;

    /* Those that read or commute may come from anywhere. The others come from one origin, which keeps their order. */
    bool is_common = kind == GET || kind == ACCUMULATE || kind == INCREMENT;
    int origin = below(dice, window->team->size), accesses = kind == PUT ? 1 : 1 + below(dice, MOST_ACCESSES);
    char *operand = malloc(stretch.units * word + 1), *value = malloc(stretch.units * word + 1);
    while (accesses--) {
        if (is_common) origin = below(dice, window->team->size);
        make_operand(&stretch.arithmetic, operand, 0, stretch.units, roll(dice));
        copy_model(window, &stretch, value, false);
        if (origin == window->team->me) dawdle(), issue(window, &stretch, kind, operand, value);
        bool overwrites = kind == PUT || kind == REPLACE || (kind == COMPARE_AND_SWAP && *operand & 1);
        if (!overwrites && kind != GET && kind != COMPARE_AND_SWAP)
            fold(&stretch.arithmetic, value, operand, stretch.units);
        copy_model(window, &stretch, overwrites ? operand : value, true);
    }
    free(operand), free(value), free_shape(&stretch.shape);
}

static void run_epoch(Window *window, Dice *dice) {
    MPI_Win handle = window->handle;
    MPI_Group everyone;
    long used[MOST_RANKS] = {0};
    Epoch epoch = window->epoch = below(dice, EPOCHS);
    note("epoch %d", epoch);
    MPI_Win_get_group(handle, &everyone);
    if (epoch == FENCE) MPI_Win_fence(MPI_MODE_NOPRECEDE, handle);
    if (epoch == POST) MPI_Win_post(everyone, 0, handle), dawdle(), MPI_Win_start(everyone, 0, handle);
    if (epoch >= LOCK_ALL) MPI_Barrier(window->team->comm);
    if (epoch == LOCK_ALL) MPI_Win_lock_all(0, handle);
    for (int uses = below(dice, MOST_USES + 1); uses > 0; uses--) use_stretch(window, dice, used);
    complete(window->request_count, window->requests, NULL);
    if (epoch == FENCE) MPI_Win_fence(MPI_MODE_NOSUCCEED, handle);
    if (epoch == POST) MPI_Win_complete(handle);
    if (epoch == POST && one_in(&own, 2)) MPI_Win_wait(handle);
    else
        for (int is_over = epoch != POST; !is_over;) MPI_Win_test(handle, &is_over);
    if (epoch == LOCK_ALL) MPI_Win_unlock_all(handle);
    while (window->buffer_count) check_and_free(window->buffers[--window->buffer_count]);
    if (epoch >= LOCK_ALL) MPI_Barrier(window->team->comm);
    window->request_count = 0;
    MPI_Group_free(&everyone);
}

void windows(Team *team, Dice *dice) {
    Window window = {team};
    window.unit = unsigned_unit(1 << below(dice, 4));
    open_window(&window, dice);
    int me = team->me;
    if (window.bytes[me]) memcpy(window.memory, window.models[me], window.bytes[me]);
    for (int epochs = 1 + below(dice, 5); epochs > 0; epochs--) {
        run_epoch(&window, dice);
        if (window.epoch >= LOCK_ALL) MPI_Win_lock(MPI_LOCK_SHARED, me, 0, window.handle);
        for (long at = 0; at < window.bytes[me]; at++)
            if (window.memory[at] != window.models[me][at])
                fail("byte %ld of %ld in the window is wrong", at, window.bytes[me]);
        if (window.epoch >= LOCK_ALL) MPI_Win_unlock(me, window.handle);
    }
    close_window(&window);
}
