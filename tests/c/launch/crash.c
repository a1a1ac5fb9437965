/* A crash ends ranks that wait in a collective, and the lines printed before it survive. */
// ranks: 3
// status: 137
// prints: about to crash
// prints: rank 1 (
#include "check.h"
#include <signal.h>

int main(void) {
    start();
    MPI_Barrier(WORLD);
    if (rank == 1) {
        puts("about to crash");
        raise(SIGKILL);
    }
    MPI_Barrier(WORLD);
    return finish();
}
