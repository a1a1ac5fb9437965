// ranks: 1
/* A process that cancels a send to itself, which it has probed, knows the outcome at once. */
#include "check.h"

int main(void) {
    MPI_Request request;
    MPI_Status status;
    int done, cancelled, found;
    start();
    MPI_Issend(NULL, 0, MPI_INT, 0, 0, WORLD, &request), MPI_Probe(0, 0, WORLD, &status);
    MPI_Cancel(&request), MPI_Test(&request, &done, &status), CHECK(done);
    MPI_Test_cancelled(&status, &cancelled), MPI_Iprobe(0, 0, WORLD, &found, &status);
    CHECK(cancelled && !found);
    return finish();
}
