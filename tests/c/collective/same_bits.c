// ranks: 3 6 7
/* A floating-point sum has the same bits on every rank, at any length, before and after shared memory is used. */
#include "check.h"

enum { LONG = 70000 };

int main(void) {
    static double own[LONG], sums[LONG];
    double first[64], everyones[64];
    start();
    srand48(rank);
    for (int i = 0; i < LONG; i++) own[i] = (drand48() - 0.5) * (1L << lrand48() % 40);
    MPI_Allreduce(own, first, LENGTH(first), MPI_DOUBLE, MPI_SUM, WORLD);
    memcpy(everyones, first, sizeof first);
    MPI_Bcast(everyones, LENGTH(first), MPI_DOUBLE, 0, WORLD);
    CHECK(!memcmp(first, everyones, sizeof first));
    for (int call = 0; call < 12; call++) {
        int count = (int[]){LENGTH(first), 3000, LONG}[call % 3], root = call % size;
        MPI_Allreduce(own, sums, count, MPI_DOUBLE, MPI_SUM, WORLD);
        CHECK(!memcmp(first, sums, sizeof first));
        MPI_Reduce(own, sums, count, MPI_DOUBLE, MPI_SUM, root, WORLD);
        CHECK(!memcmp(first, sums, sizeof first));
        MPI_Reduce_scatter_block(own, sums, count < LONG ? count : LONG / size, MPI_DOUBLE, MPI_SUM, WORLD);
        CHECK(rank != 0 || !memcmp(first, sums, sizeof first));
    }
    return finish();
}
