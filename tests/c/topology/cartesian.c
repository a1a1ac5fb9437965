// ranks: 7
#include "communicator/members.h"

static void inspect(MPI_Comm grid) {
    int dims[2], periods[2], coords[2], row = rank / 2, column = rank % 2, before, after, number;
    MPI_Topo_test(grid, &number), CHECK(number == MPI_CART);
    MPI_Cartdim_get(grid, &number), CHECK(number == 2);
    MPI_Cart_get(grid, 2, dims, periods, coords);
    CHECK(dims[0] == 3 && dims[1] == 2 && periods[0] == 1 && !periods[1] && coords[0] == row && coords[1] == column);
    MPI_Cart_coords(grid, 5, 2, coords), CHECK(coords[0] == 2 && coords[1] == 1);
    MPI_Cart_rank(grid, (int[]){-1, 0}, &number);
    CHECK_EQUAL(number, 4);
    MPI_Cart_shift(grid, 0, 4, &before, &after), CHECK(before == (rank + 4) % 6 && after == (rank + 2) % 6);
    MPI_Cart_shift(grid, 1, 1, &before, &after);
    CHECK(before == (column ? rank - 1 : MPI_PROC_NULL) && after == (column ? MPI_PROC_NULL : rank + 1));

    MPI_Comm slice;
    MPI_Cart_sub(grid, (int[]){1, 0}, &slice);
    MPI_Cart_get(slice, 1, dims, periods, coords), CHECK(dims[0] == 3 && periods[0] && coords[0] == row);
    check_comm(slice, stepping(column, 2, 0, 6));
    MPI_Cart_sub(grid, (int[]){0, 0}, &slice), check_comm(slice, (List){1, {rank}});

    CHECK_CLASS(MPI_Cart_rank(grid, (int[]){0, 2}, &number), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_coords(grid, 6, 2, coords), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Cart_coords(grid, 0, 1, coords), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_shift(grid, 2, 1, &before, &after), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Graphdims_get(grid, &before, &after), MPI_ERR_TOPOLOGY);
}

int main(void) {
    int dims[2] = {0, 0}, periods[2] = {7, 0}, number;
    MPI_Comm grid, copy;
    start(), return_errors();
    MPI_Dims_create(6, 2, dims);
    MPI_Cart_map(WORLD, 2, dims, periods, &number);
    CHECK_EQUAL(number, rank < 6 ? rank : MPI_UNDEFINED);
    MPI_Cart_create(WORLD, 2, dims, periods, 0, &grid);
    CHECK_EQUAL(grid == MPI_COMM_NULL, rank == 6);
    if (rank < 6) {
        MPI_Comm_dup(grid, &copy), check_comm(grid, stepping(0, 1, 0, 6));
        inspect(copy), MPI_Comm_free(&copy);
    }
    MPI_Topo_test(WORLD, &number), CHECK(number == MPI_UNDEFINED);
    CHECK_CLASS(MPI_Cartdim_get(WORLD, &number), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Cart_create(WORLD, 2, (int[]){4, 2}, periods, 0, &grid), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_create(WORLD, 2, (int[]){-1, -1}, periods, 0, &grid), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Dims_create(7, 2, (int[]){0, 3}), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Dims_create(6, 2, (int[]){0, -3}), MPI_ERR_DIMS);
    return finish();
}
