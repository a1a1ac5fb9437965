/* Jobs of different launchers meet at a port. "server FILE" writes its port's name there, takes in two clients one
 * after the other, and merges with each. "client FILE" connects. In the end every rank talks to every other. */
#include "pattern.h"

enum { BYTES = 300000 };

static void talk(MPI_Comm all) {
    int own, count;
    MPI_Comm_rank(all, &own), MPI_Comm_size(all, &count);
    char *out = malloc(BYTES), *in = malloc(BYTES);
    fill(out, BYTES, own);
    for (int step = 1; step < count; step++) {
        int from = (own + count - step) % count;
        MPI_Sendrecv(out, BYTES, MPI_BYTE, (own + step) % count, 0, in, BYTES, MPI_BYTE, from, 0, all, MPI_STATUS_IGNORE);
        check_filled(in, BYTES, from);
    }
    if (own == 0) printf("%d ranks have met\n", count);
    free(out), free(in);
}

int main(int argc, char **argv) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm all = WORLD, inter;
    int joined = 0;
    CHECK_EQUAL(argc, 3);
    start();
    if (!strcmp(argv[1], "client")) {
        CHECK(fgets(port, sizeof port, fopen(argv[2], "r")));
        MPI_Comm_connect(port, MPI_INFO_NULL, size - 1, WORLD, &inter);
        MPI_Intercomm_merge(inter, 1, &all), MPI_Comm_disconnect(&inter);
        MPI_Bcast(&joined, 1, MPI_INT, 0, all);
    } else if (rank == 0) {
        FILE *file = fopen(argv[2], "w");
        MPI_Open_port(MPI_INFO_NULL, port), fputs(port, file), fclose(file);
    }
    while (joined < 2) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, all, &inter);
        MPI_Intercomm_merge(inter, 0, &all), MPI_Comm_disconnect(&inter);
        joined++, MPI_Bcast(&joined, 1, MPI_INT, 0, all);
    }
    talk(all);
    MPI_Comm_disconnect(&all);
    return finish();
}
