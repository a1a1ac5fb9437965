// abi: mpich
/* A rank that waits long on a provider with a descriptor sleeps on that, and does not wake again and again to look. */
#include "fabric.h"
#include <sys/resource.h>

static long sleeps(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage), usage.ru_nvcsw;
}

int main(void) {
    choose_fabric(), start(), MPI_Barrier(WORLD);
    long before = sleeps();
    if (rank == 0) usleep(300000);
    MPI_Barrier(WORLD);
    CHECK(sleeps() - before < 100);
    return finish();
}
