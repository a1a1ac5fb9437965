// suites: standard-abi
/* Short calls, in which handles cost the most. Tutti runs them through the standard ABI, and each peer through its own. */
#include "../bench.h"

static void short_calls(void) {
    MPI_Datatype pairs;
    MPI_Win win;
    CASE(8, bounce(1, MPI_DOUBLE), "roundtrip/8");
    CASE(8 * WINDOW, stream(0, WINDOW, 8, 0, WORLD); trips++, "window64/8");
    CASE(0, MPI_Barrier(WORLD), "barrier");
    CASE(8, MPI_Allreduce(a, b, 1, MPI_DOUBLE, MPI_SUM, WORLD), "allreduce/8");
    MPI_Type_vector(4, 2, 5, MPI_DOUBLE, &pairs), MPI_Type_commit(&pairs);
    CASE(160, MPI_Pack(a, 1, pairs, b, 64, &(int){0}, WORLD), "pack/small-vector");
    MPI_Type_free(&pairs);
    MPI_Win_allocate(EXPOSED, 1, MPI_INFO_NULL, WORLD, &exposed, &win), MPI_Win_lock_all(0, win);
    CASE(8, MPI_Put(a, 8, MPI_BYTE, peer, 8, 8, MPI_BYTE, win); MPI_Win_flush(peer, win), "put+flush");
    MPI_Win_unlock_all(win), MPI_Win_free(&win), exposed = NULL;
}

GROUP(short_calls, .name = "short-calls", .ranks = 2)
