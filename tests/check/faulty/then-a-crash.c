// ranks: 2
// status: 137
// finds: error: data are sent as one type and received as another
// says: killed by
#include "check.h"
#include <signal.h>

int main(void) {
    start();
    int value = 0;
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD); // here: rank 0
    else
        MPI_Recv(&value, 1, MPI_FLOAT, 0, 0, WORLD, MPI_STATUS_IGNORE); // here: rank 1
    if (rank == 1) raise(SIGKILL);
    MPI_Barrier(WORLD);
    return finish();
}
