// ranks: 4
// options: -hosts a:2,b:2
// finds: error: this would deadlock if sends were not buffered (50 times)
// says: rank 0 in MPI_Send -> rank 1 in MPI_Send -> rank 2 in MPI_Send -> rank 3 in MPI_Send -> rank 0
#include "check.h"

static void shift(int value) {
    MPI_Send(&value, 1, MPI_INT, (rank + 1) % size, 0, WORLD); // here: ranks 0-3
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(void) {
    start();
    for (int step = 0; step < 50; step++) shift(step);
    return finish();
}
