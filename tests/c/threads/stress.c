/* Threads mix sends, wildcard and matched probes, collectives, partitions and the making of communicators. */
// ranks: 2 3
// settings: TUTTI_PROGRESS_THREAD=1
// flags: -O2 -pthread
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 24, MOST = 200000 };

static MPI_Comm own[THREADS];
static MPI_Request parts[2];
static int sent_parts[THREADS][MOST / 4], received_parts[THREADS][MOST / 4];

static int length_of(int tag) { return tag % 5 == 0 ? MOST : tag % 3 == 0 ? 20000 : tag % 64; }

/* All threads share one communicator here, so any of them may get any message. */
static void send_and_take_any(int tag, char *from, char *to) {
    MPI_Request send;
    MPI_Message message;
    MPI_Status status;
    int found = tag % 2;
    fill(from, length_of(tag), tag);
    MPI_Isend(from, length_of(tag), MPI_BYTE, (rank + 1) % size, tag, WORLD, &send);
    if (found) MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
    while (!found) MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &message, &status);
    MPI_Mrecv(to, MOST, MPI_BYTE, &message, &status);
    CHECK_EQUAL(count_of(&status, MPI_BYTE), length_of(status.MPI_TAG));
    check_filled(to, length_of(status.MPI_TAG), status.MPI_TAG);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void *work(void *argument) {
    int thread = (int)(intptr_t)argument;
    char *from = malloc(MOST), *to = malloc(MOST);
    for (int round = 0; round < ROUNDS; round++) {
        int sum, mine = round + thread, seen;
        MPI_Comm made;
        MPI_Request requests[2];
        send_and_take_any(thread * ROUNDS + round, from, to);
        if (round % 2) MPI_Comm_dup(own[thread], &made);
        else MPI_Comm_split(own[thread], 0, rank, &made);
        MPI_Iallreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, own[thread], &requests[0]);
        MPI_Irecv(&seen, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, made, &requests[1]);
        MPI_Ssend(&mine, 1, MPI_INT, (rank + 1) % size, 0, made);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(sum == size * mine && seen == mine);
        MPI_Bcast(&round, 1, MPI_INT, round % size, made), MPI_Comm_free(&made);
    }
    fill(sent_parts[thread], MOST, thread), MPI_Pready(thread, parts[0]);
    for (int arrived = 0; !arrived;) MPI_Parrived(parts[1], thread, &arrived);
    check_filled(received_parts[thread], MOST, thread);
    return free(from), free(to), NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    start_at(MPI_THREAD_MULTIPLE);
    MPI_Psend_init(sent_parts, THREADS, MOST, MPI_BYTE, (rank + 1) % size, 0, WORLD, MPI_INFO_NULL, &parts[0]);
    MPI_Precv_init(received_parts, THREADS, MOST, MPI_BYTE, (rank + size - 1) % size, 0, WORLD, MPI_INFO_NULL, &parts[1]);
    MPI_Startall(2, parts);
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &own[i]);
    for (intptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    MPI_Waitall(2, parts, MPI_STATUSES_IGNORE);
    MPI_Request_free(&parts[0]), MPI_Request_free(&parts[1]);
    return finish();
}
