// ranks: 2
// status: 125
// options: --abort-on-deadlock
// says: cycle of waits: rank 0 -> rank 1 -> rank 0
#include "check.h"

int main(void) {
    start();
    int value;
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE); // here: ranks 0, 1
    return finish();
}
