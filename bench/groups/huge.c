// suites: beyond-cache
/* Buffers that no cache holds. */
#include "../bench.h"

static void huge(void) {
    long each = vary(8 << 20) / size, n = each * size, span = 8 * n;
    CASE(span, MPI_Bcast(a, n, MPI_DOUBLE, ++trips % size, WORLD), "bcast/64m");
    CASE(span, MPI_Reduce(a, b, n, MPI_DOUBLE, MPI_SUM, ++trips % size, WORLD), "reduce/64m");
    CASE(span, MPI_Allreduce(a, b, n, MPI_DOUBLE, MPI_SUM, WORLD), "allreduce/64m");
    CASE(span, MPI_Allgather(a, each, MPI_DOUBLE, b, each, MPI_DOUBLE, WORLD), "allgather/64m");
    CASE(span, MPI_Alltoall(a, each, MPI_DOUBLE, b, each, MPI_DOUBLE, WORLD), "alltoall/64m");
    CASE(span, MPI_Sendrecv(a, n, MPI_DOUBLE, peer, 0, b, n, MPI_DOUBLE, peer, 0, WORLD, IGNORE), "exchange/64m");
}

GROUP(huge, .name = "huge", .ranks = 2, .brisk = 1)
