// ranks: 2 3
// settings: TUTTI_SINGLE_COPY=0
// settings: TUTTI_TRANSPORTS=tcp
/* Updates of every shape, from all ranks and two threads each, lose nothing and keep their order. */
#include "windows.h"
#include <pthread.h>

enum { ROUNDS = 100, ROW = 40, THREADS = 2 };
enum { TICKETS = ROW, SWAPPED, REAL, BYTES, ORDERED };

static Window window;

static void *update(void *unused) {
    long ones[ROW], last = -1, ticket, seen = 0, expected, wanted;
    double half = 0.5;
    unsigned char one = 1;
    MPI_Win win = window.win;
    for (int index = 0; index < ROW; index++) ones[index] = 1;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Fetch_and_op(ones, &ticket, MPI_LONG, 0, at(window, 0, TICKETS), MPI_SUM, win);
        MPI_Accumulate(ones, 1, MPI_LONG, 0, at(window, 0, 0), 1, MPI_LONG, MPI_SUM, win);
        MPI_Accumulate(&half, 1, MPI_DOUBLE, 0, at(window, 0, REAL), 1, MPI_DOUBLE, MPI_SUM, win);
        MPI_Accumulate(&one, 1, MPI_UINT8_T, 0, at(window, 0, BYTES), 1, MPI_UINT8_T, MPI_SUM, win);
        /* The first of these ends the use of the processor's atomics, while others are under way. */
        if (round >= ROUNDS / 2) MPI_Accumulate(ones, ROW, MPI_LONG, 0, at(window, 0, 0), ROW, MPI_LONG, MPI_SUM, win);
        do {
            expected = seen, wanted = seen + 1;
            MPI_Compare_and_swap(&wanted, &expected, &seen, MPI_LONG, 0, at(window, 0, SWAPPED), win);
            MPI_Win_flush_local(0, win);
        } while (seen != expected);
        CHECK(ticket > last);
        last = ticket;
    }
    return unused;
}

static void keep_order(void) {
    static long values[2000];
    long last;
    MPI_Aint where = at(window, 0, ORDERED + rank * LENGTH(values));
    for (int index = 0; index < LENGTH(values); index++) values[index] = index;
    for (int count = 1; count < LENGTH(values); count *= 10) {
        MPI_Accumulate(values + 1, count, MPI_LONG, 0, where, count, MPI_LONG, MPI_REPLACE, window.win);
        MPI_Accumulate(values + 7, 1, MPI_LONG, 0, where, 1, MPI_LONG, MPI_PROD, window.win);
        MPI_Fetch_and_op(NULL, &last, MPI_LONG, 0, where, MPI_NO_OP, window.win);
        MPI_Win_flush(0, window.win);
        CHECK_EQUAL(last, 7);
    }
}

/* A padded pair is wider than any word. */
static void locate_greatest(void) {
    struct { double value; int index; } own = {rank, rank}, *greatest = (void *)window.own;
    if (rank == 0) greatest->value = -1;
    MPI_Win_fence(0, window.win);
    MPI_Accumulate(&own, 1, MPI_DOUBLE_INT, 0, at(window, 0, 0), 1, MPI_DOUBLE_INT, MPI_MAXLOC, window.win);
    MPI_Win_fence(0, window.win);
    if (rank == 0) CHECK(greatest->value == size - 1 && greatest->index == size - 1);
}

int main(void) {
    start_at(MPI_THREAD_MULTIPLE);
    FOR_EACH_KIND(kind) {
        long total = ROUNDS * THREADS * size;
        pthread_t other;
        window = open_window(kind, ORDERED + size * 2000);
        MPI_Win_lock_all(0, window.win);
        pthread_create(&other, NULL, update, NULL), update(NULL), pthread_join(other, NULL);
        keep_order();
        MPI_Win_unlock_all(window.win);
        MPI_Barrier(WORLD);
        if (rank == 0) {
            CHECK_EQUAL(window.own[0], total + total / 2);
            CHECK_EQUAL(window.own[ROW - 1], total / 2);
            CHECK_EQUAL(window.own[TICKETS], total);
            CHECK_EQUAL(window.own[SWAPPED], total);
            CHECK(*(double *)&window.own[REAL] == total * 0.5);
            CHECK_EQUAL(*(unsigned char *)&window.own[BYTES], total % 256);
        }
        locate_greatest();
        close_window(window);
    }
    return finish();
}
