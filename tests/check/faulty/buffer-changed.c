// ranks: 2
// finds: error: a send buffer was changed in flight
#include "check.h"

int main(void) {
    start();
    int values[2] = {0};
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Isend(&values[0], 1, MPI_INT, 1, 0, WORLD, &requests[0]);
        MPI_Isend(&values[1], 1, MPI_INT, 1, 0, WORLD, &requests[1]); // here: rank 0
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        values[0] = values[1] = 1;
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE); // here: rank 0
    } else {
        for (int index = 0; index < 2; index++) MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    return finish();
}
