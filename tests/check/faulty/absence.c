// ranks: 3
// finds: error: some ranks never make a collective call
// says: only 1 of the 3 ranks of MPI_COMM_WORLD
#include "check.h"

int main(void) {
    start();
    int value = 0;
    if (rank == 0) MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); // here: rank 0
    return finish();
}
