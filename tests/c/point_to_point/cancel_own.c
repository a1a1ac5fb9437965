// ranks: 1
/* A process that cancels sends to itself knows the outcome at once, whether or not it has probed them. */
#include "check.h"

int main(void) {
    MPI_Request requests[5];
    MPI_Status status;
    int done, cancelled, found;
    start();
    for (int probes = 0; probes < 2; probes++) {
        for (int i = 0; i < LENGTH(requests); i++) MPI_Issend(NULL, 0, MPI_INT, 0, 0, WORLD, &requests[i]);
        if (probes) MPI_Probe(0, 0, WORLD, &status);
        for (int i = 0; i < LENGTH(requests); i++) {
            MPI_Cancel(&requests[i]), MPI_Test(&requests[i], &done, &status), CHECK(done);
            MPI_Test_cancelled(&status, &cancelled), CHECK(cancelled);
        }
        MPI_Iprobe(0, 0, WORLD, &found, &status), CHECK(!found);
    }
    return finish();
}
