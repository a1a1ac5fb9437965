/* A receiver that waits for something else holds a bounded amount of what it has not asked for. */
// memcheck: never
// flags: -O2
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"
#include <sys/resource.h>

enum { MESSAGES = 4000, BYTES = 100000 };

int main(void) {
    static char buffer[BYTES];
    static MPI_Request sends[MESSAGES];
    struct rusage usage;
    start();
    if (rank == 0) {
        fill(buffer, BYTES, 0);
        for (int i = 0; i < MESSAGES; i++) MPI_Isend(buffer, BYTES, MPI_BYTE, 1, 0, WORLD, &sends[i]);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 1, WORLD);
        MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
        getrusage(RUSAGE_SELF, &usage);
        CHECK(usage.ru_maxrss < 128 << 10);
        for (int i = 0; i < MESSAGES; i++) {
            buffer[0] = buffer[BYTES - 1] = 0;
            MPI_Recv(buffer, BYTES, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(buffer[0] == (char)pattern(0, 0) && buffer[BYTES - 1] == (char)pattern(BYTES - 1, 0));
        }
    }
    return finish();
}
