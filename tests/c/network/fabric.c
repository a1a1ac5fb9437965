// ranks: 3
// settings: FI_PROVIDER=shm
// flags: -O2
/* Over libfabric: messages of every protocol on several lanes keep their order, a sleeper wakes, and windows work. */
#include "fabric.h"

enum { MESSAGES = 120, LONGEST = 700000 };

static int length_of(int message) { return message % 30 == 29 ? LONGEST : (message * 7919) % (message % 3 ? 90 : 140000); }

/* More sends at once than there are slots to send from. */
static void flood(MPI_Comm comms[2]) {
    static char out[LONGEST], in[LONGEST];
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Request sends[MESSAGES];
    MPI_Status status;
    fill(out, LONGEST, rank);
    for (int message = 0; message < MESSAGES; message++)
        MPI_Isend(out, length_of(message), MPI_BYTE, next, message, comms[message % 2], &sends[message]);
    for (int turn = 0; turn < MESSAGES; turn++) {
        int message = turn ^ 1;
        MPI_Recv(in, LONGEST, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[message % 2], &status);
        CHECK_EQUAL(status.MPI_TAG, message);
        CHECK_EQUAL(count_of(&status, MPI_BYTE), length_of(message));
        check_filled(in, length_of(message), previous);
    }
    for (int message = 0; message < MESSAGES; message++) MPI_Wait(&sends[message], &status);
}

int main(void) {
    long *sum, own;
    MPI_Comm comms[2];
    MPI_Win win;
    choose_fabric();
    start_at(MPI_THREAD_MULTIPLE);
    MPI_Comm_dup(WORLD, &comms[0]), MPI_Comm_dup(WORLD, &comms[1]);
    flood(comms);

    if (rank == 0) usleep(50000);
    MPI_Win_allocate(sizeof *sum, 1, MPI_INFO_NULL, WORLD, &sum, &win);
    *sum = 0, own = rank + 1;
    MPI_Win_fence(0, win);
    MPI_Accumulate(&own, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*sum, rank == 0 ? size * (size + 1) / 2 : 0);
    MPI_Win_free(&win);

    /* Nobody receives this, and the job still ends well. */
    MPI_Send(&own, 1, MPI_LONG, (rank + 1) % size, 0, WORLD);
    return finish();
}
