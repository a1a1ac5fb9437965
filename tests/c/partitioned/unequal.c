/* A count for each partition on one side and a datatype for each on the other, with empty partitions. */
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"
#include <mpix.h>

static void transfer(int n, int sender) {
    int *values = calloc(6 * n, sizeof *values), arrived = 0;
    MPI_Datatype every_other;
    MPI_Request request;
    MPI_Type_vector(n, 1, 2, MPI_INT, &every_other), MPI_Type_commit(&every_other);
    MPI_Count counts[] = {1, 0, 3 * n - 1}, typed_counts[] = {2 * n, 0, 1};
    MPI_Aint displacements[] = {4 * n * sizeof(int), 0, 0};
    MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE, every_other};
    if (rank == 0 && sender == 0) MPIX_Psendv_init(values, 3, counts, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    if (rank == 0 && sender == 1) MPIX_Precvv_init(values, 3, counts, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    if (rank == 1 && sender == 1) MPIX_Psendw_init(values, 3, typed_counts, displacements, types, 0, 0, WORLD, MPI_INFO_NULL, &request);
    if (rank == 1 && sender == 0) MPIX_Precvw_init(values, 3, typed_counts, displacements, types, 0, 0, WORLD, MPI_INFO_NULL, &request);
    MPI_Type_free(&every_other), MPI_Start(&request);
#define PLACE(i) values[rank == 0 ? (i) : (i) < 2 * n ? 4 * n + (i) : 2 * ((i) - 2 * n)]
    if (rank != sender) MPI_Parrived(request, 1, &arrived), CHECK(arrived);
    MPI_Barrier(WORLD);
    for (int i = 0; rank == sender && i < 3 * n; i++) PLACE(i) = i + 1;
    for (int partition = 2; rank == sender && partition >= 0; partition--) MPI_Pready(partition, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Request_free(&request);
    for (int i = 0; i < 3 * n; i++) CHECK_EQUAL(PLACE(i), i + 1);
    if (rank == 1) CHECK_EQUAL(values[1], 0);
    free(values);
}

int main(void) {
    start();
    for (int sender = 0; sender < 2; sender++) transfer(10, sender), transfer(100000, sender);
    return finish();
}
