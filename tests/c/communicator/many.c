/* Many communicators live at once, and some are freed with messages that nobody received. */
#include "check.h"

enum { COUNT = 20000, STEP = 100 };
static MPI_Comm made[COUNT];

int main(void) {
    start();
    for (int i = 0; i < COUNT; i++) MPI_Comm_dup(i % 2 ? made[i - 1] : WORLD, &made[i]);
    for (int i = 0; i < COUNT; i += STEP) {
        int sum;
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, made[i]);
        CHECK_EQUAL(sum, i * size);
        MPI_Send(&i, 1, MPI_INT, (rank + 1) % size, 0, made[i]);
    }
    for (int i = COUNT - STEP, number; i >= COUNT / 2; i -= STEP) {
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, made[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
    }
    for (int i = 0; i < COUNT; i++) MPI_Comm_free(&made[i]);
    return finish();
}
