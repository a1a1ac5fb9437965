// memcheck: never
// ranks: 4
// settings: TUTTI_TRANSPORTS=tcp
/* Connections raise the soft limit on descriptors. At the hard one, calls that need a descriptor say so. */
#include "limits.h"

enum { HARD_LIMIT = 100 };

int main(void) {
    MPI_File file;
    char port[MPI_MAX_PORT_NAME];
    int in, taken[HARD_LIMIT], count = 0;
    start(), return_errors();
    int lowest_free = dup(0);
    close(lowest_free);
    set_limit(RLIMIT_NOFILE, lowest_free);
    for (int step = 1; step < size; step++)
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + step) % size, 0, &in, 1, MPI_INT, (rank + size - step) % size, 0, WORLD,
                     MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);

    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){HARD_LIMIT, HARD_LIMIT}) == 0);
    while ((taken[count] = dup(0)) >= 0) count++;
    CHECK_REFUSAL(MPI_File_open(MPI_COMM_SELF, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file),
                  MPI_ERR_IO, "ulimit -n");
    /* A rank that already listens needs no more for a port. */
    if (!getenv("TUTTI_TRANSPORTS")) CHECK_REFUSAL(MPI_Open_port(MPI_INFO_NULL, port), MPI_ERR_OTHER, "ulimit -n");
    while (count--) close(taken[count]);
    check_still_works();
    return finish();
}
