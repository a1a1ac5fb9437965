/* An MPI program that a rank starts with system() is a job of its own. */
// ranks: singleton 3
#include "check.h"

int main(int argc, char **argv) {
    start();
    if (argc > 1) {
        CHECK_EQUAL(size, 1);
    } else {
        char command[4096];
        snprintf(command, sizeof command, "'%s' child", argv[0]);
        CHECK_EQUAL(system(command), 0);
    }
    MPI_Barrier(WORLD);
    return finish();
}
