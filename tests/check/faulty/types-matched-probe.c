// ranks: 2
// finds: error: data are sent as one type and received as another
// says: 1 MPI_DOUBLE to rank 1
#include "check.h"

int main(void) {
    start();
    double value = 0;
    MPI_Message message;
    if (rank == 0) {
        MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, WORLD); // here: rank 0
    } else {
        MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&value, 2, MPI_INT, &message, MPI_STATUS_IGNORE); // here: rank 1
    }
    return finish();
}
