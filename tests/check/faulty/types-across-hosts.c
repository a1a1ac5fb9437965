// ranks: 4
// options: -hosts a:2,b:2
// finds: error: data are sent as one type and received as another (200 times)
// says: rank 0 sends 4 MPI_INT to rank 2 with tag 0 on MPI_COMM_WORLD, where the receive is for 4 MPI_FLOAT
#include "check.h"

int main(void) {
    start();
    int values[4] = {0};
    for (int step = 0; step < 100; step++) {
        if (rank < 2)
            MPI_Send(values, 4, MPI_INT, rank + 2, step, WORLD); // here: ranks 0, 1
        else
            MPI_Recv(values, 4, MPI_FLOAT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE); // here: ranks 2, 3
    }
    return finish();
}
