// ranks: 3
// settings: TUTTI_SINGLE_COPY=0
// settings: TUTTI_TRANSPORTS=tcp
/* Exclusive locks exclude, a rank that polls starves nobody, and a waiting writer does not shut readers out. */
#include "windows.h"

enum { ROUNDS = 40 };

static void count_under_locks(Window window) {
    long pair[2];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        MPI_Get(pair, 2, MPI_LONG, 0, at(window, 0, 0), 2, MPI_LONG, window.win);
        MPI_Win_flush(0, window.win);
        for (int index = 0; index < 2; index++) {
            pair[index]++;
            MPI_Put(&pair[index], 1, MPI_LONG, 0, at(window, 0, index), 1, MPI_LONG, window.win);
            MPI_Win_flush(0, window.win);
        }
        MPI_Win_unlock(0, window.win);
        MPI_Win_lock_all(0, window.win);
        MPI_Get(pair, 2, MPI_LONG, 0, at(window, 0, 0), 2, MPI_LONG, window.win);
        MPI_Win_unlock_all(window.win);
        CHECK_EQUAL(pair[0], pair[1]);
    }
    for (long seen = 0; rank == 0 && seen < ROUNDS * size;) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        seen = window.own[0];
        MPI_Win_unlock(0, window.win);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) CHECK_EQUAL(window.own[1], ROUNDS * size);
}

/* Rank 0 keeps its shared lock until rank 2 has had one, while rank 1 waits for an exclusive one. */
static void pass_a_writer(MPI_Win win) {
    if (rank == 0) MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Barrier(WORLD);
    if (rank == 2) usleep(5000);
    if (rank > 0) MPI_Win_lock(rank == 1 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
    if (rank == 2) MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    if (rank == 0) MPI_Recv(NULL, 0, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_unlock(0, win);
}

int main(void) {
    start();
    FOR_EACH_KIND(kind) {
        Window window = open_window(kind, 2);
        count_under_locks(window);
        pass_a_writer(window.win);
        close_window(window);
    }
    return finish();
}
