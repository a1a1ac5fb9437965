/* Two ranks send to each other for ever, so that their connection is idle in neither direction. */
#include "check.h"

int main(void) {
    start(), MPI_Barrier(WORLD), puts("ready");
    for (;;) MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD), usleep(50000);
}
