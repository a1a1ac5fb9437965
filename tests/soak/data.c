/* Buffers with random layouts in random kinds of memory, and what they must hold. */
#include "soak.h"

enum { MARGIN = 64, UNTOUCHED = 0xa5 };

static Data *allocated(Data *data) {
    long before = MARGIN + 8 * below(&own, 8);
    data->span = before + data->model.high - data->model.low + MARGIN;
    data->is_from_mpi = one_in(&own, 4);
    if (data->is_from_mpi) MPI_Alloc_mem(data->span, MPI_INFO_NULL, &data->memory);
    else data->memory = malloc(data->span);
    data->image = malloc(data->span);
    memset(data->memory, UNTOUCHED, data->span), memset(data->image, UNTOUCHED, data->span);
    data->base = data->memory + before - data->model.low;
    return data;
}

Data *new_data_of(Shape shape, long count, long bytes) {
    Data *data = NEW(Data, 0);
    append_shape(&data->model, &shape, 0, count);
    data->block_count = 1, data->counts[0] = count, data->types[0] = shape.type, data->starts[1] = bytes;
    free(shape.runs);
    return allocated(data);
}

Data *new_data(const Unit *unit, long units) { return new_blocks(unit, 1, &units, REGULAR); }

static long common_divisor(long a, long b) { return b ? common_divisor(b, a % b) : a; }

/* A shape of which whole copies make up `units`. */
static Shape pick_divisor(const Unit *unit, long units, long *divisor) {
    long wanted = one_in(&own, 3) ? units : one_in(&own, 2) ? 1 : 1 + below(&own, 240);
    *divisor = units ? common_divisor(units, wanted) : 1;
    Shape shape = pick_shape(&own, unit, *divisor);
    if (*divisor == 1 && unit->field_count == 1 && shape.low == 0 && shape.extent == unit->bytes)
        MPI_Type_free(&shape.type), shape.type = unit->type;
    return shape;
}

Data *new_blocks(const Unit *unit, int block_count, const long *units, Spacing spacing) {
    Data *data = NEW(Data, 0);
    Shape shapes[MOST_RANKS];
    int order[MOST_RANKS];
    long common = 0, divisor, end = 0, offsets[MOST_RANKS];
    for (int block = 0; block < block_count; block++) common = common_divisor(units[block], common);
    shuffle(&own, order, block_count);
    if (spacing != OWN_TYPES) shapes[0] = pick_divisor(unit, common, &divisor), data->types[0] = shapes[0].type;
    for (int turn = 0; turn < block_count; turn++) {
        int block = spacing == REGULAR ? turn : order[turn], gap = spacing == REGULAR ? 0 : below(&own, 2);
        Shape *shape = &shapes[spacing == OWN_TYPES ? block : 0];
        if (spacing == OWN_TYPES) *shape = pick_divisor(unit, units[block], &divisor), data->types[block] = shape->type;
        data->counts[block] = units[block] / divisor;
        offsets[block] = spacing == OWN_TYPES ? end + gap * unit->alignment - shape->low : end + gap * shape->extent;
        data->displacements[block] = spacing == OWN_TYPES ? offsets[block] : offsets[block] / shape->extent;
        end = offsets[block] + data->counts[block] * shape->extent + (spacing == OWN_TYPES ? shape->low : 0);
    }
    for (int block = 0; block < block_count; block++) {
        append_shape(&data->model, &shapes[spacing == OWN_TYPES ? block : 0], offsets[block], data->counts[block]);
        data->starts[block + 1] = data->starts[block] + units[block] * unit->bytes;
    }
    for (int shape = 0; shape < (spacing == OWN_TYPES ? block_count : 1); shape++) free(shapes[shape].runs);
    data->block_count = block_count;
    return allocated(data);
}

void free_types(Data *data) {
    for (MPI_Datatype *type = data->types; type < data->types + MOST_RANKS && *type; type++) {
        MPI_Count integers, addresses, counts, types;
        int combiner;
        if (*type == MPI_DATATYPE_NULL) continue;
        MPI_Type_get_envelope_c(*type, &integers, &addresses, &counts, &types, &combiner);
        if (combiner != MPI_COMBINER_NAMED) MPI_Type_free(type);
    }
}

void check_data(const Data *data) {
    if (!data || memcmp(data->memory, data->image, data->span) == 0) return;
    long first = -1, last = 0, wrong = 0;
    for (long at = 0; at < data->span; at++)
        if (data->memory[at] != data->image[at]) first = first < 0 ? at : first, last = at, wrong++;
    long start = data->base - data->memory;
    fail("%ld wrong bytes at offsets %ld to %ld of a buffer of %ld bytes in %d blocks and %ld runs, from %s; "
         "the first is %#x, not %#x (untouched is %#x)",
         wrong, first - start, last - start, data->starts[data->block_count], data->block_count, data->model.run_count,
         data->is_from_mpi ? "MPI_Alloc_mem" : "malloc", data->memory[first] & 255, data->image[first] & 255,
         UNTOUCHED);
}

void check_and_free(Data *data) {
    if (!data) return;
    check_data(data);
    free_types(data);
    /* A library that still reads a buffer which it has given back then sends the wrong bytes. */
    memset(data->memory, 0, data->span);
    if (data->is_from_mpi) MPI_Free_mem(data->memory);
    else free(data->memory);
    free(data->image), free(data->model.runs), free(data);
}

void make_pattern(void *stream, long bytes, uint64_t key) {
    uint64_t word = mix(key, 0), stride = mix(key, 1) | 1;
    long at = 0;
    for (; at + 8 <= bytes; at += 8, word += stride) memcpy((char *)stream + at, &word, 8);
    memcpy((char *)stream + at, &word, bytes - at);
}

void set_bytes(Data *data, long offset, const void *stream, long bytes, bool now) {
    char *image = data->image + (data->base - data->memory);
    for (const Run *run = data->model.runs; bytes > 0; run++) {
        long skipped = MIN(offset, run->bytes), length = MIN(run->bytes - skipped, bytes);
        offset -= skipped;
        if (length == 0) continue;
        memcpy(image + run->offset + skipped, stream, length);
        if (now) memcpy(data->base + run->offset + skipped, stream, length);
        stream = (const char *)stream + length, bytes -= length;
    }
}

void set_pattern(Data *data, long offset, long bytes, uint64_t key, bool now) {
    void *stream = malloc(bytes + 1);
    make_pattern(stream, bytes, key);
    set_bytes(data, offset, stream, bytes, now);
    free(stream);
}

void fill_block(Data *data, int block, uint64_t key) {
    set_pattern(data, data->starts[block], data->starts[block + 1] - data->starts[block], key, true);
}

void expect_block(Data *data, int block, uint64_t key) {
    set_pattern(data, data->starts[block], data->starts[block + 1] - data->starts[block], key, false);
}
