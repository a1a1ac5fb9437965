/* Hangs in the way that its argument names, or only seems to. */
#include "check.h"
#include <pthread.h>

static int value;

static void receive(int source, int tag, MPI_Comm comm) {
    MPI_Recv(&value, 1, MPI_INT, source, tag, comm, MPI_STATUS_IGNORE);
}

static void *compute_then_send(void *unused) {
    for (double end = MPI_Wtime() + 6; MPI_Wtime() < end;) continue;
    MPI_Send(&value, 1, MPI_INT, rank, 0, WORLD);
    return unused;
}

int main(int argc, char **argv) {
    start_at(MPI_THREAD_MULTIPLE);
    const char *way = argv[1];
    if (!strcmp(way, "ring")) {
        MPI_Ssend(&value, 1, MPI_INT, (rank + 1) % size, 5, WORLD);
    } else if (!strcmp(way, "wrong-tag")) {
        MPI_Comm reversed;
        MPI_Comm_split(WORLD, 0, -rank, &reversed);
        MPI_Comm_set_name(reversed, "reversed");
        if (rank == 0) MPI_Send(&value, 1, MPI_INT, 0, 7, reversed);
        if (rank == size - 1) receive(size - 1, 8, reversed);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
    } else if (!strcmp(way, "partner-leaves")) {
        MPI_Request request;
        if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        if (rank == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (!strcmp(way, "slow-rank")) {
        if (rank == 0) sleep(atoi(argv[2]));
        MPI_Barrier(WORLD);
    } else {
        pthread_t thread;
        CHECK_TEXT(way, "slow-thread");
        pthread_create(&thread, NULL, compute_then_send, NULL);
        receive(rank, 0, WORLD);
        pthread_join(thread, NULL);
    }
    return finish();
}
