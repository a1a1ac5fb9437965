// suites: sweep
/* The sizes on both sides of each point where a protocol may change. No seed moves them. */
#include "../bench.h"

/* What fits in a frame's first line and in a board's small cell, and the powers of two. */
static const int limits[] = {32,       48,       256,      1072,      2 << 10,   4 << 10,   8 << 10,
                             16 << 10, 32 << 10, 64 << 10, 128 << 10, 256 << 10, 512 << 10, 1 << 20};

#define SWEEP(statement, name) \
    for (size_t i = 0; i < 2 * sizeof limits / sizeof *limits; i++) { \
        int n = limits[i / 2] / 8 + i % 2; \
        CASE(16L * n, statement, name "/%d", 8 * n); \
    }

static void sweep(void) {
    SWEEP(bounce(n, MPI_DOUBLE), "roundtrip");
    SWEEP(MPI_Bcast(a, n, MPI_DOUBLE, ++trips % size, WORLD), "bcast");
    SWEEP(MPI_Allreduce(MPI_IN_PLACE, a, n, MPI_DOUBLE, MPI_MAX, WORLD), "allreduce");
    SWEEP(MPI_Alltoall(trips % 2 ? b : a, n, MPI_DOUBLE, trips % 2 ? a : b, n, MPI_DOUBLE, WORLD); trips++, "alltoall");
}

GROUP(sweep, .name = "sweep", .ranks = 2, .brisk = 1)
