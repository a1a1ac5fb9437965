/* Buffered sends use the nearest attached buffer, respect its size, and outlive their communicator. */
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"

enum { BYTES = 600000, ROOM = 2 * (BYTES + MPI_BSEND_OVERHEAD) };

int main(void) {
    static char data[BYTES], room[ROOM];
    void *address;
    int bytes, flushed;
    MPI_Comm comm;
    MPI_Request flush;
    start();
    return_errors();
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0) {
        CHECK_CLASS(MPI_Bsend(data, 1, MPI_BYTE, 1, 0, WORLD), MPI_ERR_BUFFER);
        MPI_Buffer_attach(room, ROOM), MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
        CHECK_CLASS(MPI_Buffer_attach(room, ROOM), MPI_ERR_BUFFER);
        for (int i = 0; i < 5; i++) fill(data, BYTES, i), CHECK(!MPI_Bsend(data, BYTES, MPI_BYTE, 1, 0, i < 2 ? WORLD : comm));
        CHECK_CLASS(MPI_Bsend(data, BYTES, MPI_BYTE, 1, 0, WORLD), MPI_ERR_BUFFER);
        MPI_Comm_free(&comm), MPI_Buffer_iflush(&flush), MPI_Test(&flush, &flushed, MPI_STATUS_IGNORE);
        CHECK(!flushed);
        MPI_Barrier(WORLD), MPI_Wait(&flush, MPI_STATUS_IGNORE), MPI_Buffer_detach(&address, &bytes);
        CHECK(address == room && bytes == ROOM);
    } else {
        MPI_Barrier(WORLD);
        for (int i = 0; i < 5; i++) {
            MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, i < 2 ? WORLD : comm, MPI_STATUS_IGNORE);
            check_filled(data, BYTES, i);
        }
    }
    return finish();
}
