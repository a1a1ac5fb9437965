/* Random derived datatypes, each with a model of where its bytes lie. */
#include "soak.h"

static Unit units[6];

void make_units(void) {
    MPI_Datatype plain[] = {MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T, MPI_C_DOUBLE_COMPLEX}, record;
    for (int power = 0; power < LENGTH(plain); power++)
        units[power] = (Unit){plain[power], 1 << power, 1 << power, 1, {{0, 1 << power}}};
    MPI_Type_create_struct(3, (int[]){1, 1, 3}, (MPI_Aint[]){0, 8, 18},
                           (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &record);
    units[5] = (Unit){record, 15, 8, 3, {{0, 1}, {8, 8}, {18, 6}}};
}

void free_units(void) { MPI_Type_free(&units[5].type); }

const Unit *pick_unit(Dice *dice) { return &units[below(dice, LENGTH(units))]; }

const Unit *unsigned_unit(int bytes) { return &units[__builtin_ctz(bytes)]; }

static void append_run(Shape *shape, long offset, long bytes) {
    if (bytes == 0) return;
    if (shape->run_count == 0) shape->low = offset, shape->high = offset;
    shape->low = MIN(shape->low, offset), shape->high = MAX(shape->high, offset + bytes);
    Run *last = shape->run_count ? &shape->runs[shape->run_count - 1] : NULL;
    if (last && last->offset + last->bytes == offset) {
        last->bytes += bytes;
        return;
    }
    if (shape->run_count == shape->run_room)
        shape->runs = realloc(shape->runs, (shape->run_room = 2 * shape->run_room + 4) * sizeof(Run));
    shape->runs[shape->run_count++] = (Run){offset, bytes};
}

void append_shape(Shape *whole, const Shape *part, long offset, long count) {
    if (part->run_count == 1 && part->runs->bytes == part->extent)
        return append_run(whole, offset + part->runs->offset, count * part->extent);
    for (long copy = 0; copy < count; copy++)
        for (const Run *run = part->runs; run < part->runs + part->run_count; run++)
            append_run(whole, offset + copy * part->extent + run->offset, run->bytes);
}

void free_shape(Shape *shape) {
    MPI_Type_free(&shape->type);
    free(shape->runs);
}

Shape contiguous_shape(const Unit *unit, long count) {
    Shape one = {0}, shape = {0};
    for (int field = 0; field < unit->field_count; field++)
        append_run(&one, unit->fields[field].offset, unit->fields[field].bytes);
    one.extent = one.high, shape.extent = count * one.extent;
    append_shape(&shape, &one, 0, count);
    free(one.runs);
    MPI_Type_contiguous(count, unit->type, &shape.type);
    MPI_Type_commit(&shape.type);
    return shape;
}

static Shape as_vector(Dice *dice, const Shape *inner, long count, long length) {
    Shape shape = {0};
    long stride = length + below(dice, 4), blocks = count / length;
    if (one_in(dice, 5)) stride = -stride;
    if (one_in(dice, 2)) MPI_Type_vector(blocks, length, stride, inner->type, &shape.type);
    else MPI_Type_create_hvector_c(blocks, length, stride * inner->extent, inner->type, &shape.type);
    for (long block = 0; block < blocks; block++) append_shape(&shape, inner, block * stride * inner->extent, length);
    return shape;
}

/* A list of blocks of one length, or else of any up to twice that, in or out of order. */
static Shape as_list(Dice *dice, const Shape *inner, long count, long length) {
    Shape shape = {0};
    bool is_even = one_in(dice, 2), in_bytes = one_in(dice, 2);
    int blocks = is_even ? count / length : MIN(count / length + 1, 5000);
    int *lengths = NEW(int, blocks), *places = NEW(int, blocks), *order = NEW(int, blocks);
    MPI_Aint *offsets = NEW(MPI_Aint, blocks);
    bool is_shuffled = one_in(dice, 2);
    shuffle(dice, order, blocks);
    for (long turn = 0, left = count, place = below(dice, 5) - 2; turn < blocks; turn++) {
        long block = is_shuffled ? order[turn] : turn, wanted = is_even ? length : below(dice, 2 * length + 1);
        left -= lengths[block] = turn == blocks - 1 ? left : MIN(left, wanted);
        places[block] = place, offsets[block] = place * inner->extent;
        place += lengths[block] + below(dice, 3);
    }
    if (is_even && in_bytes) MPI_Type_create_hindexed_block(blocks, length, offsets, inner->type, &shape.type);
    else if (is_even) MPI_Type_create_indexed_block(blocks, length, places, inner->type, &shape.type);
    else if (in_bytes) MPI_Type_create_hindexed(blocks, lengths, offsets, inner->type, &shape.type);
    else MPI_Type_indexed(blocks, lengths, places, inner->type, &shape.type);
    for (int block = 0; block < blocks; block++) append_shape(&shape, inner, offsets[block], lengths[block]);
    free(lengths), free(places), free(order), free(offsets);
    return shape;
}

static Shape as_subarray(Dice *dice, const Shape *inner, long count, long length) {
    Shape shape = {0};
    int rows = count / length, top = below(dice, 2), left = below(dice, 3), width = left + length + below(dice, 2);
    if (one_in(dice, 2))
        MPI_Type_create_subarray(2, (int[]){top + rows, width}, (int[]){rows, length}, (int[]){top, left}, MPI_ORDER_C,
                                 inner->type, &shape.type);
    else
        MPI_Type_create_subarray(2, (int[]){width, top + rows}, (int[]){length, rows}, (int[]){left, top},
                                 MPI_ORDER_FORTRAN, inner->type, &shape.type);
    for (long row = top; row < top + rows; row++)
        append_shape(&shape, inner, (row * width + left) * inner->extent, length);
    return shape;
}

static Shape as_cyclic_share(Dice *dice, const Shape *inner, long count, long length) {
    Shape shape = {0};
    int holder = below(dice, 2);
    MPI_Type_create_darray(2, holder, 1, (int[]){2 * count}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){length},
                           (int[]){2}, MPI_ORDER_C, inner->type, &shape.type);
    for (long block = 0; block < count / length; block++)
        append_shape(&shape, inner, (2 * block + holder) * length * inner->extent, length);
    return shape;
}

static Shape as_transpose(Dice *dice, const Shape *inner, long count, long columns) {
    Shape shape = {0};
    MPI_Datatype column;
    long rows = count / columns, width = columns + below(dice, 2);
    MPI_Type_vector(rows, 1, width, inner->type, &column);
    MPI_Type_create_hvector(columns, 1, inner->extent, column, &shape.type);
    MPI_Type_free(&column);
    for (long at = 0; at < count; at++) append_shape(&shape, inner, (at % rows * width + at / rows) * inner->extent, 1);
    return shape;
}

/* Joins two shapes in a struct, with either lower in memory. */
static Shape joined(Dice *dice, const Unit *unit, Shape first, Shape second) {
    Shape shape = {0};
    long gap = below(dice, 3) * unit->alignment;
    long offset = one_in(dice, 3) ? first.low - gap - second.high : first.high + gap - second.low;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offset}, (MPI_Datatype[]){first.type, second.type},
                           &shape.type);
    append_shape(&shape, &first, 0, 1), append_shape(&shape, &second, offset, 1);
    free_shape(&first), free_shape(&second);
    return shape;
}

/* Checks the true bounds. Libraries differ on the others, so they are asked for, and widened if data lies beyond. */
static Shape bounded(Dice *dice, const Unit *unit, Shape shape) {
    MPI_Aint low, extent;
    MPI_Type_get_true_extent(shape.type, &low, &extent);
    if (ON_TUTTI) CHECK(low == shape.low && extent == shape.high - shape.low);
    MPI_Type_get_extent(shape.type, &low, &extent);
    long padding = below(dice, 3) * unit->alignment;
    if (one_in(dice, 4) || extent < shape.high - shape.low) {
        MPI_Datatype loose = shape.type;
        MPI_Type_create_resized(loose, shape.low, extent = shape.high - shape.low + padding, &shape.type);
        MPI_Type_free(&loose);
    }
    shape.extent = extent;
    return shape;
}

static Shape nested(Dice *dice, const Unit *unit, long count, int depth) {
    static Shape (*const arrangements[])(Dice *, const Shape *, long, long) = {
        as_vector, as_vector, as_list, as_list, as_subarray, as_cyclic_share, as_transpose};
    if (depth == 0 || count == 0) return contiguous_shape(unit, count);
    long inner_units = one_in(dice, 3) ? 1 : 1 + pick_bytes(dice, count - 1), copies = count / inner_units;
    long length = 1 + pick_bytes(dice, MIN(copies - 1, 600));
    copies -= copies % length;
    Shape inner = nested(dice, unit, inner_units, depth - 1);
    Shape shape = arrangements[below(dice, LENGTH(arrangements))](dice, &inner, copies, length);
    free_shape(&inner);
    long rest = count - copies * inner_units;
    if (rest) shape = joined(dice, unit, shape, nested(dice, unit, rest, depth - 1));
    return bounded(dice, unit, shape);
}

Shape pick_shape(Dice *dice, const Unit *unit, long count) {
    int depth = one_in(dice, 2) ? 0 : 1 + below(dice, count > 20000 ? 1 : 3);
    Shape shape = nested(dice, unit, count, depth);
    MPI_Type_commit(&shape.type);
    return shape;
}
