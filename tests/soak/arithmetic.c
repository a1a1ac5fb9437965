/* Reduction operations, and a sequential model of each. Every result is exact, however its terms associate. */
#include "soak.h"

static MPI_Op composition, user_sum;

static uint64_t sum(uint64_t a, uint64_t b) { return a + b; }
static uint64_t product(uint64_t a, uint64_t b) { return a * b; }
static uint64_t least(uint64_t a, uint64_t b) { return MIN(a, b); }
static uint64_t greatest(uint64_t a, uint64_t b) { return MAX(a, b); }
static uint64_t either_bits(uint64_t a, uint64_t b) { return a ^ b; }
static uint64_t both_bits(uint64_t a, uint64_t b) { return a & b; }

/* The low half is the value, and the high half its place. */
static uint64_t greatest_with_place(uint64_t a, uint64_t b) {
    return (uint32_t)a == (uint32_t)b ? MIN(a, b) : (uint32_t)a > (uint32_t)b ? a : b;
}

/* Composes two maps x -> low * x + high, which does not commute. */
static uint64_t compose(uint64_t a, uint64_t b) {
    uint32_t scale = a * b, shift = (a >> 32) * b + (b >> 32);
    return (uint64_t)shift << 32 | scale;
}

/* A user's datatype is one word, with an extent of one or several. */
static void apply(uint64_t (*combine)(uint64_t, uint64_t), char *in, char *inout, long count, MPI_Datatype type) {
    MPI_Aint low, extent;
    MPI_Type_get_extent(type, &low, &extent);
    for (long at = 0; at < count * extent; at += extent) {
        uint64_t left, right;
        memcpy(&left, in + at, 8), memcpy(&right, inout + at, 8);
        right = combine(left, right);
        memcpy(inout + at, &right, 8);
    }
}

static void apply_composition(void *in, void *inout, int *count, MPI_Datatype *type) {
    apply(compose, in, inout, *count, *type);
}

static void apply_sum(void *in, void *inout, MPI_Count *count, MPI_Datatype *type) {
    apply(sum, in, inout, *count, *type);
}

void make_operations(void) {
    MPI_Op_create(apply_composition, false, &composition);
    MPI_Op_create_c(apply_sum, true, &user_sum);
}

void free_operations(void) { MPI_Op_free(&composition), MPI_Op_free(&user_sum); }

Arithmetic pick_integer_arithmetic(Dice *dice, int bytes) {
    Arithmetic all[] = {{"sum", MPI_SUM, .combine = sum},          {"product", MPI_PROD, .combine = product},
                        {"min", MPI_MIN, .combine = least},        {"max", MPI_MAX, .combine = greatest},
                        {"xor", MPI_BXOR, .combine = either_bits}, {"and", MPI_BAND, .combine = both_bits}};
    Arithmetic arithmetic = all[below(dice, LENGTH(all))];
    arithmetic.type = unsigned_unit(bytes)->type, arithmetic.bytes = bytes, arithmetic.family = UNSIGNED;
    return arithmetic;
}

Arithmetic pick_arithmetic(Dice *dice) {
    Arithmetic others[] = {{"real sum", MPI_SUM, MPI_DOUBLE, 8, REAL, sum},
                           {"real max", MPI_MAX, MPI_DOUBLE, 8, REAL, greatest},
                           {"maxloc", MPI_MAXLOC, MPI_2INT, 8, PAIR, greatest_with_place},
                           {"user's sum", user_sum, MPI_UINT64_T, 8, USER, sum},
                           {"composition", composition, MPI_UINT64_T, 8, USER, compose},
                           {"composition", composition, MPI_UINT64_T, 8, USER, compose}};
    if (one_in(dice, 2)) return others[below(dice, LENGTH(others))];
    return pick_integer_arithmetic(dice, 1 << below(dice, 4));
}

static uint64_t load(const Arithmetic *arithmetic, const void *elements, long index) {
    switch (arithmetic->bytes) {
    case 1:
        return ((const uint8_t *)elements)[index];
    case 2:
        return ((const uint16_t *)elements)[index];
    case 4:
        return ((const uint32_t *)elements)[index];
    }
    return arithmetic->family == REAL ? (uint64_t)((const double *)elements)[index]
                                      : ((const uint64_t *)elements)[index];
}

static void store(const Arithmetic *arithmetic, void *elements, long index, uint64_t value) {
    if (arithmetic->family == REAL) ((double *)elements)[index] = value;
    else if (arithmetic->bytes == 1) ((uint8_t *)elements)[index] = value;
    else if (arithmetic->bytes == 2) ((uint16_t *)elements)[index] = value;
    else if (arithmetic->bytes == 4) ((uint32_t *)elements)[index] = value;
    else ((uint64_t *)elements)[index] = value;
}

void make_operand(const Arithmetic *arithmetic, void *elements, long first, long count, uint64_t key) {
    uint64_t mask = arithmetic->family == REAL ? 0xffffffff : arithmetic->family == PAIR ? 0xff00000007 : -1;
    /* Products of even numbers would soon be 0. */
    uint64_t odd = arithmetic->combine == product || arithmetic->combine == compose;
    for (long index = 0; index < count; index++)
        store(arithmetic, elements, index, (mix(key, first + index) & mask) | odd);
}

void fold(const Arithmetic *arithmetic, void *left, const void *right, long count) {
    for (long index = 0; index < count; index++)
        store(arithmetic, left, index,
              arithmetic->combine(load(arithmetic, left, index), load(arithmetic, right, index)));
}
