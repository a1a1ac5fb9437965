// memcheck: never
/* Shared memory is a file, so ulimit -f bounds it. A refusal spoils nothing, and no signal ends the process. */
#include "limits.h"
#include <signal.h>

int main(void) {
    void *memory;
    MPI_Win window;
    MPI_File file;
    start(), return_errors();
    set_limit(RLIMIT_FSIZE, 100 * MIB);
    CHECK_REFUSAL(MPI_Alloc_mem(200 * MIB, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM, "ulimit -f");
    CHECK_REFUSAL(MPI_Win_allocate(200 * MIB, 1, MPI_INFO_NULL, WORLD, &memory, &window), MPI_ERR_NO_MEM, "ulimit -f");
    CHECK_CLASS(MPI_Alloc_mem(20 * MIB, MPI_INFO_NULL, &memory), MPI_SUCCESS);
    MPI_Free_mem(memory);

    /* For the user's own files the signal is the user's business, as with write(). */
    signal(SIGXFSZ, SIG_IGN);
    MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CHECK_REFUSAL(MPI_File_write_at(file, 200 * MIB, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO, "ulimit -f");
    MPI_File_close(&file);
    check_still_works();
    return finish();
}
