/* On a crowded machine every test gives the core away, so few of them must be enough to advance another thread's lane. */
#include "check.h"
#include <pthread.h>

static MPI_Comm other;
static MPI_Request receive;
static volatile int arrived;

static void *use_and_leave(void *unused) {
    int one = 1;
    for (int round = 0; round < 1000; round++)
        MPI_Sendrecv_replace(&one, 1, MPI_INT, rank, 0, rank, 0, other, MPI_STATUS_IGNORE);
    MPI_Irecv((int *)&arrived, 1, MPI_INT, rank, 0, other, &receive);
    MPI_Send(&one, 1, MPI_INT, rank, 0, other);
    return NULL;
}

int main(void) {
    pthread_t thread;
    MPI_Request never;
    int flag;
    setenv("TUTTI_LOCAL_CORES", "1", 1);
    start_at(MPI_THREAD_MULTIPLE);
    MPI_Comm_dup(WORLD, &other);
    pthread_create(&thread, NULL, use_and_leave, NULL), pthread_join(thread, NULL);
    MPI_Irecv(NULL, 0, MPI_INT, rank, 0, WORLD, &never);
    for (int tests = 0; tests < 100; tests++) MPI_Test(&never, &flag, MPI_STATUS_IGNORE);
    CHECK(arrived);
    MPI_Cancel(&never), MPI_Wait(&never, MPI_STATUS_IGNORE), MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Comm_free(&other);
    return finish();
}
