// ranks: 2
// finds: error: this would deadlock if collectives waited for all ranks
// says: rank 0 in MPI_Bcast -> rank 1 in MPI_Recv -> rank 0
#include "check.h"

int main(void) {
    start();
    int value = 0;
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); // here: rank 1
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); // here: rank 0
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
    return finish();
}
