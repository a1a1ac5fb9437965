/* With background progress, a synchronous send and a collective finish while the other rank stays outside MPI. */
#include "../pattern.h"

int main(void) {
    static int values[1 << 18], sums[LENGTH(values)];
    MPI_Request requests[2];
    setenv("TUTTI_PROGRESS_THREAD", "1", 1);
    start();
    values[LENGTH(values) - 1] = rank + 1;
    usleep(50000);
    MPI_Iallreduce(values, sums, LENGTH(values), MPI_INT, MPI_SUM, WORLD, &requests[0]);
    int value = rank + 7;
    if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &requests[1]), await_flag("done");
    else MPI_Issend(&value, 1, MPI_INT, 0, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    if (rank == 1) raise_flag("done");
    CHECK(value == 8 && sums[LENGTH(sums) - 1] == 3);
    return finish();
}
