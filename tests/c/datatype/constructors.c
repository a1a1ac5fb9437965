// ranks: singleton
/* Each constructor gives the right bounds, picks the right elements, and gives its arguments back. */
#include "shapes.h"

#define LIST(type, ...) (type[]){__VA_ARGS__}, (int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define NONE NULL, 0

/* Packs one item out of the numbers 0, 1, 2... */
static void picks(MPI_Datatype type, const int *expected, int count) {
    int numbers[100], packed[100], position = 0;
    for (int i = 0; i < 100; i++) numbers[i] = i;
    MPI_Type_commit(&type);
    MPI_Pack(numbers, 1, type, packed, sizeof packed, &position, WORLD);
    CHECK_EQUAL(position, count * sizeof(int));
    for (int i = 0; i < count; i++) CHECK_EQUAL(packed[i], expected[i]);
}

/* Checks the contents of a type that was made of MPI_INT, and frees it. */
static void holds(MPI_Datatype type, int combiner, const int *ints, int int_count, const MPI_Aint *addresses,
                  int address_count, const MPI_Count *larges, int large_count) {
    MPI_Count counts[4], seen_larges[20];
    MPI_Aint seen_addresses[20];
    MPI_Datatype inner[4];
    int seen_combiner, seen_ints[20], unused;
    MPI_Type_get_envelope_c(type, counts, counts + 1, counts + 2, counts + 3, &seen_combiner);
    CHECK_EQUAL(seen_combiner, combiner);
    CHECK(counts[0] == int_count && counts[1] == address_count && counts[2] == large_count && counts[3] > 0);
    MPI_Type_get_contents_c(type, 20, 20, 20, 4, seen_ints, seen_addresses, seen_larges, inner);
    for (int i = 0; i < int_count; i++) CHECK_EQUAL(seen_ints[i], ints[i]);
    for (int i = 0; i < address_count; i++) CHECK_EQUAL(seen_addresses[i], addresses[i]);
    for (int i = 0; i < large_count; i++) CHECK_EQUAL(seen_larges[i], larges[i]);
    for (int i = 0; i < counts[3]; i++) CHECK(inner[i] == MPI_INT);
    CHECK_CLASS(MPI_Type_get_envelope(type, &unused, &unused, &unused, &unused), large_count ? MPI_ERR_TYPE : MPI_SUCCESS);
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
}

static void lists(void) {
    MPI_Datatype t;
    MPI_Type_dup(MPI_INT, &t), picks(t, LIST(int, 0));
    holds(t, MPI_COMBINER_DUP, NONE, NONE, NONE);
    MPI_Type_contiguous(3, MPI_INT, &t), picks(t, LIST(int, 0, 1, 2));
    holds(t, MPI_COMBINER_CONTIGUOUS, LIST(int, 3), NONE, NONE);
    MPI_Type_vector(2, 2, 5, MPI_INT, &t), picks(t, LIST(int, 0, 1, 5, 6));
    CHECK_SHAPE(t, 16, 0, 28);
    holds(t, MPI_COMBINER_VECTOR, LIST(int, 2, 2, 5), NONE, NONE);
    MPI_Type_create_hvector(2, 1, -12, MPI_INT, &t);
    CHECK_SHAPE(t, 8, -12, 16);
    holds(t, MPI_COMBINER_HVECTOR, LIST(int, 2, 1), LIST(MPI_Aint, -12), NONE);
    MPI_Type_indexed(3, INTS(2, 0, 1), INTS(7, 99, 3), MPI_INT, &t), picks(t, LIST(int, 7, 8, 3));
    CHECK_SHAPE(t, 12, 12, 24);
    holds(t, MPI_COMBINER_INDEXED, LIST(int, 3, 2, 0, 1, 7, 99, 3), NONE, NONE);
    MPI_Type_create_hindexed(2, INTS(1, 2), AINTS(40, 4), MPI_INT, &t), picks(t, LIST(int, 10, 1, 2));
    holds(t, MPI_COMBINER_HINDEXED, LIST(int, 2, 1, 2), LIST(MPI_Aint, 40, 4), NONE);
    MPI_Type_create_indexed_block(3, 1, INTS(4, 4, 9), MPI_INT, &t), picks(t, LIST(int, 4, 4, 9));
    holds(t, MPI_COMBINER_INDEXED_BLOCK, LIST(int, 3, 1, 4, 4, 9), NONE, NONE);
    MPI_Type_create_hindexed_block_c(2, 2, COUNTS(8, 32), MPI_INT, &t), picks(t, LIST(int, 2, 3, 8, 9));
    holds(t, MPI_COMBINER_HINDEXED_BLOCK, NONE, NONE, LIST(MPI_Count, 2, 2, 8, 32));
    MPI_Type_create_struct(2, INTS(1, 2), AINTS(20, 0), TYPES(MPI_INT, MPI_INT), &t), picks(t, LIST(int, 5, 0, 1));
    holds(t, MPI_COMBINER_STRUCT, LIST(int, 2, 1, 2), LIST(MPI_Aint, 20, 0), NONE);
    MPI_Type_create_resized_c(MPI_INT, -1, 1L << 40, &t);
    CHECK_SHAPE(t, 4, -1, 1L << 40);
    holds(t, MPI_COMBINER_RESIZED, NONE, NONE, LIST(MPI_Count, -1, 1L << 40));
}

static void arrays(void) {
    enum { BLOCK = MPI_DISTRIBUTE_BLOCK, CYCLIC = MPI_DISTRIBUTE_CYCLIC, DEFAULT = MPI_DISTRIBUTE_DFLT_DARG };
    MPI_Datatype t;
    MPI_Type_create_subarray(2, INTS(3, 10), INTS(2, 2), INTS(1, 4), MPI_ORDER_C, MPI_INT, &t);
    picks(t, LIST(int, 14, 15, 24, 25));
    CHECK_SHAPE(t, 16, 0, 120);
    holds(t, MPI_COMBINER_SUBARRAY, LIST(int, 2, 3, 10, 2, 2, 1, 4, MPI_ORDER_C), NONE, NONE);
    MPI_Type_create_subarray_c(2, COUNTS(3, 10), COUNTS(2, 2), COUNTS(1, 4), MPI_ORDER_FORTRAN, MPI_INT, &t);
    picks(t, LIST(int, 13, 14, 16, 17));
    holds(t, MPI_COMBINER_SUBARRAY, LIST(int, 2, MPI_ORDER_FORTRAN), NONE, LIST(MPI_Count, 3, 10, 2, 2, 1, 4));
    MPI_Type_create_darray(4, 3, 2, INTS(3, 7), INTS(BLOCK, CYCLIC), INTS(DEFAULT, 2), INTS(2, 2), MPI_ORDER_C, MPI_INT, &t);
    picks(t, LIST(int, 16, 17, 20));
    holds(t, MPI_COMBINER_DARRAY, LIST(int, 4, 3, 2, 3, 7, BLOCK, CYCLIC, DEFAULT, 2, 2, 2, MPI_ORDER_C), NONE, NONE);
    MPI_Type_create_darray_c(2, 1, 1, COUNTS(5), INTS(CYCLIC), INTS(DEFAULT), INTS(2), MPI_ORDER_C, MPI_INT, &t);
    picks(t, LIST(int, 1, 3));
    holds(t, MPI_COMBINER_DARRAY, LIST(int, 2, 1, 1, CYCLIC, DEFAULT, 2, MPI_ORDER_C), NONE, LIST(MPI_Count, 5));
}

static void inner_types_outlive_their_handles(void) {
    MPI_Datatype inner, outer;
    int count;
    MPI_Type_vector(2, 1, 3, MPI_INT, &inner);
    MPI_Type_contiguous(2, inner, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_contents(outer, 1, 0, 1, &count, NULL, &inner);
    picks(outer, LIST(int, 0, 3, 4, 7));
    MPI_Type_free(&outer);
    holds(inner, MPI_COMBINER_VECTOR, LIST(int, 2, 1, 3), NONE, NONE);
}

static void found_by_properties(void) {
    MPI_Datatype t, again;
    int numbers[2];
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &t), MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again);
    CHECK(t == again);
    CHECK_SHAPE(t, 8, 0, 8);
    MPI_Type_get_contents(t, 2, 0, 0, numbers, NULL, NULL);
    CHECK(numbers[0] == 10 && numbers[1] == MPI_UNDEFINED);
    CHECK_CLASS(MPI_Type_free(&t), MPI_ERR_TYPE);
    MPI_Type_create_f90_integer(5, &t);
    CHECK_SHAPE(t, 4, 0, 4);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &t);
    CHECK(t == MPI_COMPLEX16);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &t);
    CHECK(t == MPI_DOUBLE_INT);
    CHECK_SHAPE(t, 12, 0, 16);
    MPI_Type_get_value_index(MPI_INT, MPI_DOUBLE, &t);
    CHECK(t == MPI_DATATYPE_NULL);
}

static void mistakes(void) {
    MPI_Datatype t, huge, named = MPI_INT;
    int number;
    CHECK_CLASS(MPI_Type_contiguous(-1, MPI_INT, &t), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &t), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_indexed(2, INTS(1, -1), INTS(0, 0), MPI_INT, &t), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_indexed(2, NULL, INTS(0, 0), MPI_INT, &t), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_subarray(1, INTS(4), INTS(2), INTS(0), 0, MPI_INT, &t), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_free(&named), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_get_contents(MPI_INT, 0, 0, 0, NULL, NULL, NULL), MPI_ERR_TYPE);
    MPI_Type_vector(1 << 30, 1 << 30, 1, MPI_INT, &huge);
    MPI_Type_size(huge, &number);
    CHECK_EQUAL(number, MPI_UNDEFINED);
    CHECK_CLASS(MPI_Type_contiguous(2, huge, &t), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_get_contents(huge, 1, 0, 1, &number, NULL, &t), MPI_ERR_ARG);
    MPI_Type_free(&huge);
}

int main(void) {
    start();
    return_errors();
    lists();
    arrays();
    inner_types_outlive_their_handles();
    found_by_properties();
    mistakes();
    return finish();
}
