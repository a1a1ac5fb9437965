// ranks: 2
// status: 0
// finds: warning: data are sent and received as types that only happen to be stored alike
// says: 1 MPI_DOUBLE to rank 1 with tag 0 on MPI_COMM_WORLD, where the receive is for 8 MPI_BYTE
#include "check.h"

int main(void) {
    start();
    double value = 0;
    if (rank == 0)
        MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, WORLD); // here: rank 0
    else
        MPI_Recv(&value, 8, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE); // here: rank 1
    return finish();
}
