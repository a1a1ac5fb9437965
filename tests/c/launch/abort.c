/* The code of MPI_Abort is the job's status, and what the rank had printed is not lost. */
// ranks: singleton 3
// status: 42
// prints: last words
#include "check.h"

int main(void) {
    start();
    if (rank == size - 1) {
        printf("last words");
        MPI_Abort(WORLD, 42);
    }
    MPI_Barrier(WORLD);
    return finish();
}
