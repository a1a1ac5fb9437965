// suites: datatypes
// sources: layouts/basic.c
/* Packing, unpacking and sending each shape of datatype. */
#include "../layouts/layouts.h"

static void datatypes(void) {
    for (MakeLayout *const *make = basic_layouts; *make; make++) time_layout((*make)());
    const Blocks *blocks = ragged_blocks();
    MPI_Datatype t;
    CASE(5600, MPI_Type_vector(100, 2, 7, MPI_DOUBLE, &t); MPI_Type_commit(&t); bounce(1, t);
         MPI_Type_free(&t), "commit-send-free/vector");
    CASE(blocks->count * 72, MPI_Type_indexed(blocks->count, blocks->lengths, blocks->offsets, MPI_DOUBLE, &t);
         MPI_Type_commit(&t); bounce(1, t); MPI_Type_free(&t), "commit-send-free/ragged");
}

GROUP(datatypes, .name = "datatypes", .ranks = 2)
