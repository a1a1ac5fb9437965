// ranks: 3
/* Threads make communicators at the same time, in an order that differs from rank to rank. */
#include "members.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 20 };
static MPI_Comm parents[THREADS];

static void *construct(void *argument) {
    int thread = (intptr_t)argument;
    List all = stepping(0, 1, 0, size);
    MPI_Group group = group_of(all);
    char tag[] = {'a' + thread, 0};
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm made;
        MPI_Comm_dup(parents[thread], &made), check_comm(made, all);
        MPI_Comm_split(parents[thread], rank % 2, 0, &made), check_comm(made, stepping(rank % 2, 2, 0, size));
        MPI_Comm_create_group(WORLD, group, thread, &made), check_comm(made, all);
        MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made), check_comm(made, all);
    }
    MPI_Group_free(&group);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    start_at(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &parents[i]);
    for (intptr_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, construct, (void *)((i + rank) % THREADS)));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) MPI_Comm_free(&parents[i]);
    return finish();
}
