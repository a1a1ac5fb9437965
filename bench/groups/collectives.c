// suites: collectives crowded
/* Collectives, and making communicators. */
#include "../bench.h"

static void collectives(void) {
    MPI_Request r;
    MPI_Comm part;
    int counts[size], displs[size];
    CASE(0, MPI_Barrier(WORLD), "barrier");
    for (long bytes = 8; bytes <= 2 << 20; bytes *= 64) {
        long n = vary(bytes / 8), each = (n + size - 1) / size, span = 8 * each * size;
        CASE(span, MPI_Bcast(a, n, MPI_DOUBLE, ++trips % size, WORLD), "bcast/%ld", bytes);
        CASE(span, MPI_Allreduce(a, b, n, MPI_DOUBLE, MPI_MAX, WORLD);
             MPI_Allreduce(b, a, n, MPI_DOUBLE, MPI_SUM, WORLD), "allreduce-twice/%ld", bytes);
        CASE(span, MPI_Alltoall(a, each, MPI_DOUBLE, b, each, MPI_DOUBLE, WORLD);
             MPI_Alltoall(b, each, MPI_DOUBLE, a, each, MPI_DOUBLE, WORLD), "alltoall-twice/%ld", bytes);
        CASE(span, MPI_Reduce_scatter_block(a, b, each, MPI_DOUBLE, MPI_SUM, WORLD);
             MPI_Allgather(b, each, MPI_DOUBLE, a, each, MPI_DOUBLE, WORLD), "reduce-scatter+allgather/%ld", bytes);
    }
    int n = vary(16);
    for (int i = 0; i < size; i++) counts[i] = n * (1 + (rank + i) % 3), displs[i] = 3 * n * i;
    CASE(24 * n * size, MPI_Alltoallv(a, counts, displs, MPI_DOUBLE, b, counts, displs, MPI_DOUBLE, WORLD),
         "alltoallv/256");
    CASE(8 * n, MPI_Iallreduce(a, b, n, MPI_DOUBLE, MPI_SUM, WORLD, &r); MPI_Wait(&r, IGNORE), "iallreduce/128");
    MPI_Allreduce_init(a, b, n, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &r);
    CASE(8 * n, MPI_Start(&r); MPI_Wait(&r, IGNORE), "allreduce-persistent/128");
    MPI_Request_free(&r);
    CASE(8, MPI_Comm_dup(WORLD, &part); MPI_Allreduce(a, b, 1, MPI_DOUBLE, MPI_SUM, part);
         MPI_Comm_free(&part), "dup-use-free");
    CASE(8, MPI_Comm_split(WORLD, rank / 2 % 2, -rank, &part); MPI_Bcast(a, 1, MPI_DOUBLE, 0, part);
         MPI_Comm_free(&part), "split-use-free");
}

GROUP(collectives, .name = "collectives")
