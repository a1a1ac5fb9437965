// ranks: 2
// finds: error: two receives write to the same memory
// says: on rank 1, 8 bytes at
#include "check.h"

int main(void) {
    start();
    double grid[4][4] = {{0}};
    MPI_Datatype column;
    MPI_Request requests[2];
    MPI_Type_vector(4, 1, 4, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    if (rank == 0) {
        for (int tag = 0; tag < 2; tag++) MPI_Send(grid, 4, MPI_DOUBLE, 1, tag, WORLD);
    } else {
        MPI_Irecv(&grid[0][3], 1, column, 0, 0, WORLD, &requests[0]); // here: rank 1
        MPI_Irecv(&grid[3][0], 4, MPI_DOUBLE, 0, 1, WORLD, &requests[1]); // here: rank 1
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Type_free(&column);
    return finish();
}
