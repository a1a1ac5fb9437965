// suites: more-collectives ranks-3 ranks-5 ranks-7
/* The v, w and neighbourhood forms, users' operations, derived types, and calls in flight together. */
#include "../bench.h"

static void varied(long bytes) {
    int n = vary(bytes / 8), own[size], pairs[size], displs[size], offsets[size];
    long span = 16L * n * size;
    MPI_Datatype types[size];
    for (int i = 0; i < size; i++) {
        own[i] = n + i % 2 * n / 2, pairs[i] = n + (rank + i) % 2 * n / 2;
        displs[i] = 2 * n * i, offsets[i] = 8 * displs[i], types[i] = (rank + i) % 2 ? MPI_DOUBLE : MPI_LONG;
    }
    CASE(span, MPI_Reduce_scatter(a, b, own, MPI_DOUBLE, MPI_MAX, WORLD);
         MPI_Allgatherv(b, own[rank], MPI_DOUBLE, a, own, displs, MPI_DOUBLE, WORLD), "reduce-scatter+allgatherv/%ld",
         bytes);
    CASE(span, MPI_Alltoallv(a, pairs, displs, MPI_DOUBLE, b, pairs, displs, MPI_DOUBLE, WORLD);
         MPI_Alltoallw(b, pairs, offsets, types, a, pairs, offsets, types, WORLD), "alltoallv+alltoallw/%ld", bytes);
}

static void neighbours(long bytes) {
    int n = vary(bytes / 8), ahead = (rank + 1) % size, behind = (rank + size - 1) % size, degree = size > 2 ? 2 : 1;
    int edges[] = {ahead, behind}, weights[] = {1, 1}, counts[] = {n, n}, displs[] = {n, 0};
    MPI_Comm ring;
    MPI_Dist_graph_create_adjacent(WORLD, degree, edges, weights, degree, edges, weights, MPI_INFO_NULL, 0, &ring);
    CASE(16 * n, MPI_Neighbor_allgather(a, n, MPI_DOUBLE, b, n, MPI_DOUBLE, ring);
         MPI_Neighbor_alltoall(b, n, MPI_DOUBLE, a, n, MPI_DOUBLE, ring), "neighbor-allgather+alltoall/%ld", bytes);
    CASE(16 * n, MPI_Neighbor_alltoallv(a, counts, displs, MPI_DOUBLE, b, counts, displs, MPI_DOUBLE, ring);
         MPI_Neighbor_alltoallv(b, counts, displs, MPI_DOUBLE, a, counts, displs, MPI_DOUBLE, ring),
         "neighbor-alltoallv-twice/%ld", bytes);
    MPI_Comm_free(&ring);
}

/* The low half of the left operand and the high half of the right one: it associates, but does not commute. */
static void splice(void *in, void *inout, int *count, MPI_Datatype *type) {
    uint64_t *left = in, *right = inout;
    (void)type;
    for (int i = 0; i < *count; i++) right[i] = (left[i] & UINT32_MAX) | (right[i] & ~(uint64_t)UINT32_MAX);
}

static void operations(long bytes) {
    int n = vary(bytes / 8);
    MPI_Op own;
    MPI_Op_create(splice, 0, &own);
    CASE(8 * n, MPI_Allreduce(MPI_IN_PLACE, a, n, MPI_UINT64_T, own, WORLD), "allreduce-user-op/%ld", bytes);
    CASE(8 * n, MPI_Allreduce(MPI_IN_PLACE, a, n, MPI_2INT, MPI_MAXLOC, WORLD), "allreduce-maxloc/%ld", bytes);
    MPI_Op_free(&own);
}

static void derived(void) {
    int edge = vary(128);
    MPI_Datatype column, block, tile;
    MPI_Type_vector(vary(4096), 2, 5, MPI_DOUBLE, &column), MPI_Type_commit(&column);
    CASE(40 * vary(4096), MPI_Bcast(a, 1, column, ++trips % size, WORLD), "bcast-vector");
    MPI_Type_vector(edge, edge, edge * size, MPI_DOUBLE, &block), MPI_Type_create_resized(block, 0, 8 * edge, &tile);
    MPI_Type_commit(&tile);
    CASE(8L * edge * edge * size, MPI_Alltoall(a, 1, tile, b, edge * edge, MPI_DOUBLE, WORLD);
         MPI_Allgather(b, edge * edge, MPI_DOUBLE, a, 1, tile, WORLD), "alltoall+allgather-tiles");
    MPI_Type_free(&column), MPI_Type_free(&block), MPI_Type_free(&tile);
}

static void in_flight(void) {
    MPI_Request requests[16];
    CASE(16 * 64, for (int i = 0; i < 16; i++)
                      MPI_Iallreduce(a + 64 * i, b + 64 * i, 8, MPI_DOUBLE, MPI_SUM, WORLD, requests + i);
         MPI_Waitall(16, requests, MPI_STATUSES_IGNORE), "16-iallreduces/64");
    CASE(0, MPI_Ibarrier(WORLD, requests); MPI_Wait(requests, IGNORE), "ibarrier");
}

static void irregular(void) {
    for (long bytes = 8; bytes <= 512 << 10; bytes *= 256) varied(bytes), neighbours(bytes), operations(bytes);
    derived(), in_flight();
}

GROUP(irregular, .name = "irregular", .brisk = 1)
