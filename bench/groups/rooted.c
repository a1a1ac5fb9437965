// suites: more-collectives ranks-3 ranks-5 ranks-7
/* Collectives in which data flows one way. The root moves round, so that no rank can run far ahead. */
#include "../bench.h"

static void rooted(void) {
    int counts[size], displs[size];
    for (long bytes = 8; bytes <= 512 << 10; bytes *= 256) {
        long n = vary(bytes / 8), span = 16 * n * size;
        for (int i = 0; i < size; i++) counts[i] = n + i % 2 * n / 2, displs[i] = 2 * n * i;
        CASE(span, MPI_Gather(a, n, MPI_DOUBLE, b, n, MPI_DOUBLE, trips % size, WORLD);
             MPI_Scatter(b, n, MPI_DOUBLE, a, n, MPI_DOUBLE, trips++ % size, WORLD), "gather+scatter/%ld", bytes);
        CASE(span, MPI_Gather(a, n, MPI_DOUBLE, b, n, MPI_DOUBLE, ++trips % size, WORLD), "gather/%ld", bytes);
        CASE(span, MPI_Scatter(a, n, MPI_DOUBLE, b, n, MPI_DOUBLE, ++trips % size, WORLD), "scatter/%ld", bytes);
        CASE(span, MPI_Gatherv(a, counts[rank], MPI_DOUBLE, b, counts, displs, MPI_DOUBLE, trips % size, WORLD);
             MPI_Scatterv(b, counts, displs, MPI_DOUBLE, a, counts[rank], MPI_DOUBLE, trips++ % size, WORLD),
             "gatherv+scatterv/%ld", bytes);
        CASE(span, MPI_Reduce(a, b, n, MPI_DOUBLE, MPI_SUM, ++trips % size, WORLD), "reduce/%ld", bytes);
        CASE(span, MPI_Scan(a, b, n, MPI_DOUBLE, MPI_SUM, WORLD), "scan/%ld", bytes);
    }
    /* The result on rank 0 is undefined, and so is kept out of the digest. */
    CASE(8, MPI_Exscan(a, rank ? b : b + 8, 1, MPI_LONG, MPI_BXOR, WORLD), "exscan/8");
}

GROUP(rooted, .name = "rooted", .brisk = 1)
