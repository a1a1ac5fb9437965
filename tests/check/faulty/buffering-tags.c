// ranks: 2
// finds: error: this would deadlock if sends were not buffered
// says: rank 0 in MPI_Send -> rank 1 in MPI_Recv -> rank 0
#include "check.h"

int main(void) {
    start();
    int value = 0;
    if (rank == 0) {
        MPI_Send(&value, 1, MPI_INT, 1, 1, WORLD); // here: rank 0
        MPI_Send(&value, 1, MPI_INT, 1, 2, WORLD);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE); // here: rank 1
        MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    }
    return finish();
}
