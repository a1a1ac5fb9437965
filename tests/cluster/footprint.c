/* Each rank prints what its start has cost it: heap bytes, resident private KiB, and open descriptors. With the
 * argument "ring", it then passes a message on. */
#include "check.h"
#include <dirent.h>
#include <malloc.h>

static long private_kib(void) {
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "RssAnon: %ld", &kib);
    return fclose(status), kib;
}

static int descriptors(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder)) count++;
    return closedir(folder), count;
}

int main(int argc, char **argv) {
    MPI_Comm copy;
    MPI_Group group;
    int previous;
    start(), MPI_Comm_dup(WORLD, &copy), MPI_Comm_group(copy, &group);
    struct mallinfo2 heap = mallinfo2();
    printf("%zu %ld %d\n", heap.uordblks + heap.hblkhd, private_kib(), descriptors());
    if (argc > 1 && !strcmp(argv[1], "ring")) {
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &previous, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, MPI_STATUS_IGNORE);
        CHECK_EQUAL(previous, (rank + size - 1) % size);
    }
    return finish();
}
