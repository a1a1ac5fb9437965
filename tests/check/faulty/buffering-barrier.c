// ranks: 2
// finds: error: this would deadlock if sends were not buffered
// says: rank 1 in MPI_Wait -> rank 0 in MPI_Barrier -> rank 1
#include "check.h"

int main(void) {
    start();
    int value = 0;
    MPI_Request request;
    if (rank == 1) {
        MPI_Isend(&value, 1, MPI_INT, 0, 0, WORLD, &request); // here: rank 1
        MPI_Wait(&request, MPI_STATUS_IGNORE); // here: rank 1
    }
    MPI_Barrier(WORLD); // here: rank 0
    if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    return finish();
}
