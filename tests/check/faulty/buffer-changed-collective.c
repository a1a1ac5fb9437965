// ranks: 2
// finds: error: a send buffer was changed in flight (2 times)
#include "check.h"

int main(void) {
    start();
    int value = 1, sum, is_over = 0;
    MPI_Request request;
    MPI_Iallreduce(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request); // here: ranks 0, 1
    value = 2;
    while (!is_over) MPI_Test(&request, &is_over, MPI_STATUS_IGNORE); // here: ranks 0, 1
    return finish();
}
