// ranks: 2 5
// settings: TUTTI_COLL_SHARED_AFTER=0
// settings: TUTTI_COLL_SHARED_AFTER=0 TUTTI_LOCAL_CORES=1
/* Many collectives in flight at once, in any order that the standard allows, on communicators that come and go. */
#include "check.h"

enum { MANY = 150 };

/* Blocking calls fall between nonblocking ones, which outlive their communicator and are completed backwards. */
static void nonblocking(void) {
    static int values[MANY];
    MPI_Request requests[MANY];
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    for (int i = 0; i < MANY; i++) {
        values[i] = i + rank;
        if (i % 2) MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_MAX, comm, &requests[i]);
        else MPI_Ibcast(&values[i], 1, MPI_INT, size - 1, comm, &requests[i]);
        if (i % 70 == 69) MPI_Barrier(comm);
    }
    MPI_Comm_free(&comm);
    for (int i = MANY - 1; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(values[i], i + size - 1);
    }
}

/* In a crowd, short calls post before their turn. Long ones among them, and a root that runs ahead, must not overtake
 * a slow rank's reading. */
static void early_posts(void) {
    enum { CALLS = 900, LONG = 600 };
    static long values[CALLS][LONG];
    static MPI_Request requests[CALLS];
    for (int i = 0; i < CALLS; i++) {
        int count = i % 97 == 96 ? LONG : i % 15;
        for (int j = 0; j < LONG; j++) values[i][j] = 1000L * i + j + rank;
        if (i / 300 == 1) MPI_Ibcast(values[i], count, MPI_LONG, size - 1, WORLD, &requests[i]);
        else if (count == 1) MPI_Ibarrier(WORLD, &requests[i]);
        else MPI_Iallreduce(MPI_IN_PLACE, values[i], count, MPI_LONG, MPI_MAX, WORLD, &requests[i]);
        if (i % 100 == 99 && rank == i / 100 % size) usleep(2000);
    }
    MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < CALLS; i++)
        for (int j = 0, count = i % 97 == 96 ? LONG : i % 15; j < count && count > 1; j++)
            CHECK_EQUAL(values[i][j], 1000L * i + j + size - 1);
}

/* One rank starts a call before a blocking one, and the others after it. The standard forbids it, but MPICH allows it. */
static void forms_in_different_orders(void) {
    for (int round = 0; round < MANY; round++) {
        int sum = round, highest = rank + round, is_early = rank == round % size;
        MPI_Request request;
        if (is_early) MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
        MPI_Allreduce(MPI_IN_PLACE, &highest, 1, MPI_INT, MPI_MAX, WORLD);
        if (!is_early) MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQUAL(sum, size * round);
        CHECK_EQUAL(highest, size - 1 + round);
    }
}

/* Each rank starts them in an order of its own. */
static void persistent(void) {
    int own[3], sums[3];
    MPI_Request requests[3];
    for (int i = 0; i < 3; i++) MPI_Allreduce_init(&own[i], &sums[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[i]);
    for (int round = 0; round < MANY; round++) {
        for (int i = 0; i < 3; i++) own[i] = round * i + rank;
        for (int i = 0; i < 3; i++) MPI_Start(&requests[(i + rank) % 3]);
        MPI_Barrier(WORLD);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < 3; i++) CHECK_EQUAL(sums[i], size * round * i + size * (size - 1) / 2);
    }
    for (int i = 0; i < 3; i++) MPI_Request_free(&requests[i]);
}

/* The root runs ahead, frees the communicator and uses the next, while a slow rank has yet to read. */
static void freed_under_a_reader(void) {
    for (int round = 0; round < 10; round++) {
        MPI_Comm comm;
        MPI_Comm_dup(WORLD, &comm);
        for (int i = 0; i < 60; i++) {
            int value = rank ? -1 : 100 * round + i;
            if (rank == 1 && i == 50) usleep(3000);
            MPI_Bcast(&value, 1, MPI_INT, 0, comm);
            CHECK_EQUAL(value, 100 * round + i);
        }
        MPI_Comm_free(&comm);
    }
}

/* More busy communicators than may have shared memory. */
static void beyond_the_boards(void) {
    static MPI_Comm comms[300];
    for (int i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        for (int call = 0, highest; call < 35; call++) {
            MPI_Allreduce(&(int){i + rank}, &highest, 1, MPI_INT, MPI_MAX, comms[i]);
            CHECK_EQUAL(highest, i + size - 1);
        }
    }
    for (int i = 0; i < LENGTH(comms); i++) MPI_Comm_free(&comms[i]);
}

int main(void) {
    start();
    nonblocking();
    early_posts();
    forms_in_different_orders();
    persistent();
    freed_under_a_reader();
    beyond_the_boards();
    return finish();
}
