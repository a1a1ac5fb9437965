// suites: windows ranks-5
/* All ranks contend for the lock on rank 0. */
#include "../bench.h"

static void locks(void) {
    static long own[512];
    for (int creates = 0; creates < 2; creates++) {
        const char *kind = creates ? "create" : "allocate";
        long *counter = own, one = 1, seen;
        MPI_Win win;
        if (creates) MPI_Win_create(own, sizeof own, 8, MPI_INFO_NULL, WORLD, &win);
        else MPI_Win_allocate(sizeof own, 8, MPI_INFO_NULL, WORLD, &counter, &win);
        CASE(8, MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win); MPI_Get(&seen, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
             MPI_Win_flush(0, win); seen++; MPI_Put(&seen, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
             MPI_Win_unlock(0, win), "lock-exclusive/%s", kind);
        CASE(8, MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win); MPI_Fetch_and_op(&one, &seen, MPI_LONG, 0, 0, MPI_SUM, win);
             MPI_Win_unlock(0, win), "lock-shared/%s", kind);
        MPI_Win_free(&win);
    }
}

GROUP(locks, .name = "locks", .brisk = 1)
