// ranks: 2
// status: failure
// finds: error: a message is longer than its receive
// says: sends 8 MPI_INT to rank 1 with tag 3 on MPI_COMM_WORLD, where the receive is for 4 MPI_INT
#include "check.h"

int main(void) {
    start();
    int values[8] = {0};
    if (rank == 0)
        MPI_Send(values, 8, MPI_INT, 1, 3, WORLD); // here: rank 0
    else
        MPI_Recv(values, 4, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE); // here: rank 1
    return finish();
}
