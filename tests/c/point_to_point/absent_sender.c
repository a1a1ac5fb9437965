/* Messages of any length arrive while their sender stays outside MPI. */
#include "../pattern.h"

int main(void) {
    enum { LONG = 3 << 20 };
    char *from, small[8];
    MPI_Request sends[2];
    start();
    MPI_Alloc_mem(LONG, MPI_INFO_NULL, &from);
    if (rank == 0) {
        fill(small, sizeof small, 1), fill(from, LONG, 2);
        MPI_Isend(small, sizeof small, MPI_BYTE, 1, 0, WORLD, &sends[0]);
        MPI_Isend(from, LONG, MPI_BYTE, 1, 0, WORLD, &sends[1]);
        await_flag("received");
        MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    } else {
        MPI_Recv(small, sizeof small, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(from, LONG, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        check_filled(small, sizeof small, 1), check_filled(from, LONG, 2);
        raise_flag("received");
    }
    return finish();
}
