// memcheck: never
// ranks: 4
// settings: TUTTI_TRANSPORTS=tcp
/* With no descriptor left, calls that need one say so, and connections raise the soft limit. */
#include "limits.h"

int main(void) {
    MPI_File file;
    char port[MPI_MAX_PORT_NAME];
    int out[4] = {0}, in[4];
    start(), return_errors();
    int lowest_free = dup(0);
    close(lowest_free);

    /* The others keep still meanwhile, or their connections would raise the limit too soon. */
    if (rank == 0) {
        set_limit(RLIMIT_NOFILE, 3);
        CHECK_REFUSAL(MPI_File_open(MPI_COMM_SELF, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file),
                      MPI_ERR_IO, "ulimit -n");
        CHECK_REFUSAL(MPI_Open_port(MPI_INFO_NULL, port), MPI_ERR_OTHER, "ulimit -n");
        set_limit(RLIMIT_NOFILE, lowest_free);
    }
    MPI_Bcast(out, 1, MPI_INT, 0, WORLD);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    check_still_works();
    return finish();
}
