/* A message that is too long fills the buffer and no more, fails on its communicator, and frees its sender. */
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"

int main(void) {
    static char buffer[1 << 20];
    const int sizes[] = {8, 1000, 50000, sizeof buffer};
    MPI_Comm comm;
    start();
    MPI_Comm_dup(WORLD, &comm), MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int i = 0; i < LENGTH(sizes); i++)
        for (int room = 0; room < sizes[i]; room += sizes[i] - 1) {
            MPI_Request requests[2];
            MPI_Status statuses[2];
            if (rank == 0) {
                fill(buffer, sizes[i], i);
                for (int copy = 0; copy < 3; copy++) MPI_Send(buffer, copy == 1 ? 0 : sizes[i], MPI_BYTE, 1, 0, comm);
                continue;
            }
            memset(buffer, 0, sizes[i]);
            CHECK_CLASS(MPI_Recv(buffer, room, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
            MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, comm, &requests[0]), MPI_Irecv(buffer, room, MPI_BYTE, 0, 0, comm, &requests[1]);
            CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
            CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
            CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
            check_filled(buffer, room, i);
            CHECK_EQUAL(buffer[room], 0);
        }
    /* A message that ends inside an element cannot have had the receiver's types. */
    MPI_Datatype gapped;
    MPI_Type_vector(2, 1, 2, MPI_INT, &gapped), MPI_Type_commit(&gapped);
    for (int bytes = 3; bytes <= 4; bytes++)
        if (rank == 0) MPI_Send(buffer, bytes, MPI_BYTE, 1, 0, comm);
        else CHECK_CLASS(MPI_Recv(buffer, 1, gapped, 0, 0, comm, MPI_STATUS_IGNORE), bytes == 3 ? MPI_ERR_TYPE : MPI_SUCCESS);
    return finish();
}
