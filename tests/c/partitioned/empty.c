// ranks: 1
/* Partitions of no elements arrive only once the sender has marked them ready. */
#include "check.h"

int main(void) {
    MPI_Request send, receive;
    int arrived;
    start();
    MPI_Psend_init(NULL, 2, 0, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(NULL, 2, 0, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &receive);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&receive), MPI_Start(&send), MPI_Pready(0, send);
        MPI_Parrived(receive, 1, &arrived), CHECK(!arrived);
        MPI_Pready(1, send);
        while (!arrived) MPI_Parrived(receive, 1, &arrived);
        MPI_Wait(&receive, MPI_STATUS_IGNORE), MPI_Wait(&send, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&send), MPI_Request_free(&receive);
    return finish();
}
