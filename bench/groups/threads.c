// suites: threads
/* The cost of MPI_THREAD_MULTIPLE, with one thread and with two. */
#include "../bench.h"
#include <pthread.h>

static MPI_Comm lanes[2];
static void *lane(void *index) {
    for (int i = 0; i < 50; i++) stream((long)index * WINDOW, WINDOW, 8, 0, lanes[(long)index]);
    return NULL;
}

static void both_lanes(void) {
    pthread_t other;
    pthread_create(&other, NULL, lane, (void *)1), lane(0), pthread_join(other, NULL);
}

static void threads(void) {
    CASE(8, bounce(8, MPI_BYTE), "roundtrip/one-thread");
    CASE(8 * WINDOW, stream(0, WINDOW, 8, 0, WORLD); trips++, "window64/one-thread");
    lanes[0] = lanes[1] = WORLD;
    CASE(16 * WINDOW, both_lanes(), "50-windows/two-threads-one-comm");
    MPI_Comm_dup(WORLD, &lanes[0]), MPI_Comm_dup(WORLD, &lanes[1]);
    CASE(16 * WINDOW, both_lanes(), "50-windows/two-threads-two-comms");
    MPI_Comm_free(&lanes[0]), MPI_Comm_free(&lanes[1]);
}

GROUP(threads, .name = "threads", .ranks = 2, .threaded = 1)
