/* A callback that fails is an error, and its peer does not wait. */
#include "blob.h"

static MPIX_Interface interface;

static void fail(Fault fault, int culprit, long length) {
    Blob blob = rank == 0 ? filled(BY_PIECES, length, 1) : (Blob){.way = BY_PIECES};
    if (rank == culprit) blob.fault = fault;
    if (rank == 0) CHECK_CLASS(MPIX_Send_object(&blob, interface, 1, 0, WORLD), culprit == 0 ? MPI_ERR_IO : MPI_SUCCESS);
    else CHECK_CLASS(MPIX_Recv_object(&blob, interface, 0, 0, WORLD, MPI_STATUS_IGNORE), culprit ? MPI_ERR_IO : MPI_ERR_OTHER);
    CHECK_EQUAL(blob.finished, rank == 1 && fault == IN_FINISH);
    release(&blob);
}

static void receive_as_bytes(Way way, long length) {
    Blob blob = filled(way, length, 1);
    char *bytes = malloc(length);
    if (rank == 0) CHECK_CLASS(MPIX_Send_object(&blob, interface, 1, 0, WORLD), MPI_SUCCESS);
    else CHECK_CLASS(MPI_Recv(bytes, length, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    release(&blob), free(bytes);
}

static void receive_through(MPIX_Interface_callbacks callbacks, long length, int class) {
    MPIX_Interface other;
    MPIX_Interface_create(&callbacks, NULL, &other);
    Blob blob = filled(BY_DATATYPE, rank == 0 ? length : 10, 1);
    if (rank == 0) CHECK_CLASS(MPIX_Send_object(&blob, interface, 1, 0, WORLD), MPI_SUCCESS);
    else CHECK_CLASS(MPIX_Recv_object(&blob, other, 0, 0, WORLD, MPI_STATUS_IGNORE), class);
    MPIX_Interface_free(&other), release(&blob);
}

int main(void) {
    start(), return_errors();
    interface = blob_interface();
    for (long length = 100; length <= 250000; length *= 50) {
        fail(IN_HEADER, 0, length), fail(IN_DATATYPE, 0, length), fail(IN_PACK, 0, length);
        fail(IN_PREPARE, 1, length), fail(IN_DATATYPE, 1, length), fail(IN_UNPACK, 1, length), fail(IN_FINISH, 1, length);
        for (Way way = 0; way < WAYS; way++) receive_as_bytes(way, length);
        receive_through((MPIX_Interface_callbacks){.datatype = on_datatype}, length, MPI_ERR_TRUNCATE);
        receive_through((MPIX_Interface_callbacks){0}, length, MPI_ERR_ARG);
    }
    MPIX_Interface stale = interface;
    MPIX_Interface_free(&interface);
    CHECK_CLASS(MPIX_Send_object(NULL, stale, 0, 0, WORLD), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Interface_free(&interface), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Interface_create(NULL, NULL, &interface), MPI_ERR_ARG);
    CHECK_EQUAL(destroyed, 1);
    return finish();
}
