// suites: one-sided
/* One-sided calls, on the library's memory and on the program's own. */
#include "../bench.h"
#include <stdlib.h>

static void one_sided(void) {
    for (int own = 0; own < 2; own++) {
        const char *kind = own ? "create" : "allocate";
        MPI_Win win;
        long n = vary(8192), old;
        if (own) MPI_Win_create(exposed = malloc(EXPOSED), EXPOSED, 1, MPI_INFO_NULL, WORLD, &win);
        else MPI_Win_allocate(EXPOSED, 1, MPI_INFO_NULL, WORLD, &exposed, &win);
        MPI_Win_fence(0, win);
        CASE(64, MPI_Put(a, 64, MPI_BYTE, peer, 64, 64, MPI_BYTE, win); MPI_Win_fence(0, win), "put+fence/%s", kind);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        MPI_Win_lock_all(0, win);
        CASE(
            8,
            if (rank == 0) {
                MPI_Put(a, 8, MPI_BYTE, 1, 8, 8, MPI_BYTE, win);
                MPI_Win_flush(1, win);
            },
            "put+flush/%s", kind);
        CASE(8, MPI_Fetch_and_op(a, &old, MPI_LONG, 1, 0, MPI_SUM, win);
             MPI_Win_flush(1, win), "fetch-add-by-both/%s", kind);
        CASE(
            8 * n,
            if (rank == 0) {
                MPI_Accumulate(a, n, MPI_DOUBLE, 1, 4096, n, MPI_DOUBLE, MPI_SUM, win);
                MPI_Win_flush(1, win);
            },
            "accumulate-64k/%s", kind);
        CASE(
            8 * n,
            if (rank == 0) {
                MPI_Get(b, n, MPI_DOUBLE, 1, 4096, n, MPI_DOUBLE, win);
                MPI_Win_flush(1, win);
            },
            "get-64k/%s", kind);
        MPI_Win_unlock_all(win), MPI_Win_free(&win), exposed = NULL;
    }
}

GROUP(one_sided, .name = "one-sided", .ranks = 2)
