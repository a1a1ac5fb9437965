// ranks: singleton
/* Local reductions, against the C compiler's own arithmetic. */
#include "shapes.h"
#include <complex.h>

enum { COUNT = 77 };

#define AGREES(type, datatype, op, left, right, result) \
    do { \
        type in[COUNT], inout[COUNT]; \
        for (int i = 0; i < COUNT; i++) in[i] = (left), inout[i] = (right); \
        MPI_Reduce_local(in, inout, COUNT, datatype, op); \
        for (int i = 0; i < COUNT; i++) { \
            type a = (left), b = (right); \
            CHECK(inout[i] == (type)(result)); \
        } \
    } while (0)

static MPI_Datatype spaced;

/* Items are the second of every three ints. */
static void subtract(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*type == spaced);
    for (int i = 1; i < 3 * *count; i += 3) ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

static void users_operation(void) {
    MPI_Datatype second;
    MPI_Op op;
    int in[6] = {1, 20, 3, 4, 50, 6}, inout[6] = {7, 8, 9, 10, 11, 12}, commutes;
    MPI_Type_create_indexed_block(1, 1, INTS(1), MPI_INT, &second);
    MPI_Type_create_resized(second, 0, 12, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Op_create(subtract, 0, &op);
    MPI_Op_commutative(op, &commutes);
    MPI_Reduce_local(in, inout, 2, spaced, op);
    CHECK(!commutes && !memcmp(inout, INTS(7, 12, 9, 10, 39, 12), sizeof inout));
    MPI_Op_free(&op);
    CHECK(op == MPI_OP_NULL);
}

int main(void) {
    struct { long double value; int index; } low[2] = {{1, 9}, {2, 3}}, high[2] = {{1, 4}, {5, 0}};
    MPI_Op sum = MPI_SUM;
    start();
    return_errors();
    AGREES(long double, MPI_LONG_DOUBLE, MPI_SUM, 1.0L / (i + 3), i, a + b);
    AGREES(long double, MPI_LONG_DOUBLE, MPI_MAX, 1.0L / (i + 3), 0.1L, a > b ? a : b);
    AGREES(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, MPI_PROD, i + I / 3.0L, 2 - i * I, a * b);
    AGREES(float complex, MPI_C_FLOAT_COMPLEX, MPI_PROD, i + I, 2 - i * I, a * b);
    AGREES(unsigned, MPI_UNSIGNED, MPI_MIN, 40 - i, i, a < b ? a : b);
    AGREES(signed char, MPI_SIGNED_CHAR, MPI_PROD, i, -i, a * b);
    AGREES(long, MPI_LONG, MPI_LXOR, (long)(i % 3) << 40, i % 2, !a != !b);
    MPI_Reduce_local(low, high, 2, MPI_LONG_DOUBLE_INT, MPI_MINLOC);
    CHECK(high[0].value == 1 && high[0].index == 4 && high[1].value == 2 && high[1].index == 3);
    users_operation();
    CHECK_CLASS(MPI_Reduce_local(low, high, 1, MPI_DOUBLE, MPI_BAND), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_local(low, low, 1, MPI_DOUBLE, MPI_SUM), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Reduce_local(MPI_IN_PLACE, high, 1, MPI_DOUBLE, MPI_SUM), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Op_free(&sum), MPI_ERR_OP);
    return finish();
}
