// ranks: 2
/* Each rank spawns again and again, and its descriptors do not pile up. */
#include "check.h"
#include <dirent.h>

static int open_descriptors(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

int main(int argc, char **argv) {
    MPI_Comm link;
    int number, settled = 0;
    start(), MPI_Comm_get_parent(&link);
    if (link != MPI_COMM_NULL) {
        MPI_Recv(&number, 1, MPI_INT, 0, 0, link, MPI_STATUS_IGNORE), number++;
        MPI_Send(&number, 1, MPI_INT, 0, 0, link), MPI_Comm_disconnect(&link);
        return finish();
    }
    for (int round = 0; round < 40; round++) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link, MPI_ERRCODES_IGNORE);
        MPI_Sendrecv(&round, 1, MPI_INT, 0, 0, &number, 1, MPI_INT, 0, 0, link, MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, round + 1);
        MPI_Comm_disconnect(&link);
        if (round == 0) settled = open_descriptors();
    }
    /* The last few children may not have ended yet. */
    CHECK(open_descriptors() < settled + 20);
    return finish();
}
