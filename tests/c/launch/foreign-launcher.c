/* Under a launcher that Tutti cannot talk to, a program never quietly becomes rank 0 of 1. */
// ranks: singleton
// status: failure
// prints: Open MPI's mpirun
#include "check.h"

int main(void) {
    setenv("OMPI_COMM_WORLD_SIZE", "2", 1);
    start();
    return finish();
}
