// ranks: 3
// status: 125
// finds: error: ranks make different collective calls
// says: in collective call 2 on MPI_COMM_WORLD: MPI_Bcast on ranks 0, 1; MPI_Reduce on rank 2
#include "check.h"

int main(void) {
    start();
    int value = 0, sum;
    MPI_Barrier(WORLD);
    if (rank < 2)
        MPI_Bcast(&value, 1, MPI_INT, 2, WORLD); // here: ranks 0, 1
    else
        MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, 2, WORLD); // here: rank 2
    return finish();
}
