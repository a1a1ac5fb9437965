// suites: first-calls ranks-5
/* Communicators that are made, used a little and freed. */
#include "../bench.h"

static void first_calls(void) {
    MPI_Comm made;
    MPI_Group all;
    int n = vary(32 << 10);
    for (int calls = 1; calls <= 64; calls *= 8)
        CASE(8, MPI_Comm_dup(WORLD, &made);
             for (int i = 0; i < calls; i++) MPI_Allreduce(a, b, 1, MPI_DOUBLE, MPI_SUM, made);
             MPI_Comm_free(&made), "dup+%d-allreduces/8", calls);
    for (long bytes = 256 << 10; bytes <= 1 << 20; bytes *= 4, n *= 4) {
        CASE(8 * n, MPI_Comm_dup(WORLD, &made); MPI_Allreduce(a, b, n, MPI_DOUBLE, MPI_SUM, made);
             MPI_Comm_free(&made), "dup+allreduce/%ld", bytes);
        CASE(8 * n, MPI_Comm_dup(WORLD, &made); MPI_Bcast(a, n, MPI_DOUBLE, ++trips % size, made);
             MPI_Comm_free(&made), "dup+bcast/%ld", bytes);
    }
    CASE(8 * size, MPI_Cart_create(WORLD, 1, &size, &(int){1}, 0, &made);
         MPI_Alltoall(a, 1, MPI_DOUBLE, b, 1, MPI_DOUBLE, made); MPI_Comm_free(&made), "cart+alltoall/8");
    CASE(0, MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made); MPI_Barrier(made);
         MPI_Comm_free(&made), "split-type+barrier");
    MPI_Comm_group(WORLD, &all);
    CASE(0, MPI_Comm_create_group(WORLD, all, 0, &made); MPI_Barrier(made);
         MPI_Comm_free(&made), "create-group+barrier");
    MPI_Group_free(&all);
}

GROUP(first_calls, .name = "first-calls", .brisk = 1)
