// ranks: 2
// status: 124
// options: --timeout 3
// says: at the time limit:
#include "check.h"

int main(void) {
    start();
    int value, is_over = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &request); // here: ranks 0, 1
    while (!is_over) MPI_Test(&request, &is_over, MPI_STATUS_IGNORE), usleep(1000);
    return finish();
}
