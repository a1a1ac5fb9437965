// ranks: singleton
// abi: mpich
/* The MPI-1 calls and markers that MPICH's ABI keeps. */
#include "shapes.h"

int main(void) {
    MPI_Datatype marked, pair, listed;
    MPI_Aint value;
    start();
    MPI_Type_struct(3, INTS(1, 1, 1), AINTS(-3, 0, 6), TYPES(MPI_LB, MPI_INT, MPI_UB), &marked);
    CHECK_SHAPE(marked, 4, -3, 9);
    MPI_Type_hvector(2, 1, 20, marked, &pair);
    MPI_Type_hindexed(1, INTS(1), AINTS(1), pair, &listed);
    MPI_Type_lb(listed, &value);
    CHECK_EQUAL(value, -2);
    MPI_Type_ub(listed, &value);
    CHECK_EQUAL(value, 27);
    MPI_Type_extent(listed, &value);
    CHECK_EQUAL(value, 29);
    return finish();
}
