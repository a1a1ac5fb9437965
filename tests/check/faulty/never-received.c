// ranks: 3
// finds: error: a message is never received (2 times)
// says: rank 1 sends 1 MPI_INT to rank 0 with tag 7 on MPI_COMM_WORLD
#include "check.h"

int main(void) {
    start();
    int value = 0;
    if (rank > 0) MPI_Send(&value, 1, MPI_INT, 0, 7, WORLD); // here: ranks 1, 2
    MPI_Barrier(WORLD);
    return finish();
}
