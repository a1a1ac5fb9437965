/* A matched probe hides its message; exchanges in place; the null process. */
// ranks: singleton 3
#include "../pattern.h"

int main(void) {
    static char data[300000];
    int first = 0, second = 0;
    MPI_Message message;
    MPI_Request request;
    MPI_Status status;
    start();
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int value = 1; value <= 2; value++) MPI_Send(&value, 1, MPI_INT, next, 3, WORLD);
    MPI_Mprobe(MPI_ANY_SOURCE, 3, WORLD, &message, &status);
    MPI_Recv(&second, 1, MPI_INT, previous, 3, WORLD, MPI_STATUS_IGNORE), MPI_Mrecv(&first, 1, MPI_INT, &message, &status);
    CHECK(first == 1 && second == 2 && message == MPI_MESSAGE_NULL && status.MPI_SOURCE == previous);

    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Imrecv(&first, 1, MPI_INT, &message, &request), MPI_Wait(&request, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && count_of(&status, MPI_INT) == 0);

    fill(data, sizeof data, rank);
    MPI_Sendrecv_replace(data, sizeof data, MPI_BYTE, next, 4, previous, 4, WORLD, &status);
    check_filled(data, sizeof data, previous);
    MPI_Isendrecv_replace(data, sizeof data, MPI_BYTE, previous, 5, next, MPI_ANY_TAG, WORLD, &request), MPI_Wait(&request, &status);
    check_filled(data, sizeof data, rank);
    CHECK(status.MPI_SOURCE == next && status.MPI_TAG == 5 && count_of(&status, MPI_BYTE) == sizeof data);
    return finish();
}
