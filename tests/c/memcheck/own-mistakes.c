// ranks: 1
// memcheck: never
/* A program's own mistakes, which are harmless in fact, and which memcheck must still find with Tutti in between. */
#include "check.h"

int main(void) {
    volatile char *block;
    int *received = malloc(2 * sizeof *received);
    start();
    MPI_Alloc_mem(100, MPI_INFO_NULL, &block);
    block[100] = 0;
    MPI_Sendrecv(&size, 1, MPI_INT, 0, 0, received, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received[0], size);
    if (received[1] == 12345) puts("by chance");
    MPI_Free_mem((void *)block), free(received);
    return finish();
}
