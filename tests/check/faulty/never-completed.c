// ranks: 2
// finds: error: a request is never completed (3 times)
// says: rank 0 still has the request
#include "check.h"

int main(void) {
    start();
    int value = 0;
    MPI_Request request;
    for (int step = 0; step < 3; step++) {
        if (rank == 0)
            MPI_Isend(&value, 1, MPI_INT, 1, 0, WORLD, &request); // here: rank 0
        else
            MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    return finish();
}
