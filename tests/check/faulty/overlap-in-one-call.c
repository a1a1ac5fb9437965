// ranks: 2
// finds: error: one call's send and receive buffers overlap (2 times)
// says: on rank 0, 4 bytes at
#include "check.h"

int main(void) {
    start();
    int values[3] = {0};
    MPI_Allreduce(&values[0], &values[1], 2, MPI_INT, MPI_SUM, WORLD); // here: ranks 0, 1
    return finish();
}
