// ranks: 2
// finds: error: a receive writes to memory that a send reads (2 times)
// says: 4 bytes at
#include "check.h"

int main(void) {
    start();
    int value = rank;
    MPI_Request request;
    MPI_Isend(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &request); // here: ranks 0, 1
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE); // here: ranks 0, 1
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return finish();
}
