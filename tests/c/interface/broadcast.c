// ranks: singleton 2 6
/* Objects that only the root knows the length of, within a group and between two. */
#include "blob.h"

static MPIX_Interface interface;

static void all_roots_at_once(long length) {
    Blob blobs[size];
    MPI_Request requests[size];
    for (int root = 0; root < size; root++) {
        blobs[root] = root == rank ? filled(rank % WAYS, length, root) : (Blob){.way = (rank + root) % WAYS};
        MPIX_Ibcast_object(blobs + root, interface, root, WORLD, requests + root);
    }
    MPI_Barrier(WORLD);
    MPI_Waitall(size, requests, MPI_STATUSES_IGNORE);
    for (int root = 0; root < size; root++) verify(blobs + root, length, root);
}

static void between_groups(void) {
    MPI_Comm side, both;
    int first = (size + 2) / 3, sends = rank < first, is_root = rank == first - 1;
    MPI_Comm_split(WORLD, sends, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, sends ? first : 0, 0, &both);
    Blob blob = is_root ? filled(BY_REGIONS, 50000, 3) : (Blob){0};
    MPIX_Bcast_object(&blob, interface, is_root ? MPI_ROOT : sends ? MPI_PROC_NULL : first - 1, both);
    if (is_root || !sends) verify(&blob, 50000, 3);
    else CHECK(!blob.prepared);
    MPI_Comm_free(&both), MPI_Comm_free(&side);
}

/* Every rank returns, and has either an error or the whole object. */
static void fail_on(int culprit) {
    Blob blob = rank == 0 ? filled(BY_DATATYPE, 50000, 4) : (Blob){0};
    if (rank == culprit) blob.fault = IN_DATATYPE;
    int code = MPIX_Bcast_object(&blob, interface, 0, WORLD);
    if (rank == culprit || culprit == 0) CHECK(code != MPI_SUCCESS);
    else if (rank < culprit) CHECK(code == MPI_SUCCESS);
    if (code == MPI_SUCCESS) verify(&blob, 50000, 4);
    release(&blob);
}

int main(void) {
    start();
    interface = blob_interface();
    for (int i = 0; i < LENGTH(LENGTHS); i++) all_roots_at_once(LENGTHS[i]);
    if (size > 1) between_groups();
    return_errors();
    for (int culprit = 0; culprit < size && size > 1; culprit++) fail_on(culprit);
    MPIX_Interface_free(&interface);
    return finish();
}
