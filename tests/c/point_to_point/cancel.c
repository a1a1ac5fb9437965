/* Unmatched receives and waiting sends can be cancelled; matched ones complete. */
// ranks: singleton 2
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"

static int is_cancelled(MPI_Request *request) {
    MPI_Status status;
    int flag;
    MPI_Cancel(request), MPI_Wait(request, &status), MPI_Test_cancelled(&status, &flag);
    return flag;
}

int main(void) {
    static char large[1 << 20];
    int value = 0, found;
    MPI_Request request, kept;
    start();
    int peer = (rank + 1) % size;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &request), MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &kept);
    CHECK(is_cancelled(&request));
    MPI_Issend(&value, 1, MPI_INT, peer, 2, WORLD, &request);
    CHECK(is_cancelled(&request));
    MPI_Isend(large, sizeof large, MPI_BYTE, peer, 2, WORLD, &request);
    CHECK(is_cancelled(&request));
    MPI_Barrier(WORLD);
    MPI_Ssend(&(int){7}, 1, MPI_INT, peer, 1, WORLD);
    MPI_Barrier(WORLD);
    CHECK(!is_cancelled(&kept) && value == 7);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    return finish();
}
