// ranks: 1 2
/* Long nonblocking accesses go on while the program is outside MPI. */
#include "files.h"

enum { PARTS = 3, COUNT = 300000 };
static int written[PARTS][COUNT], seen[PARTS][COUNT];

static MPI_Offset place(int part) { return (MPI_Offset)(rank * PARTS + part) * sizeof *written; }

/* In atomic mode a write waits for the program's own lock on the file, so it cannot be done when its call returns. */
static void behind_a_lock(MPI_File file, const char *name) {
    MPI_Request request;
    int is_done, own = open(name, O_RDWR);
    struct flock range = {.l_type = F_WRLCK, .l_start = place(0), .l_len = 1};
    MPI_File_set_atomicity(file, 1);
    CHECK(!fcntl(own, F_OFD_SETLKW, &range));
    MPI_File_iwrite_at(file, place(0), written[0], COUNT, MPI_INT, &request);
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), CHECK(!is_done);
    range.l_type = F_UNLCK, fcntl(own, F_OFD_SETLK, &range);
    for (int last = 0; last != written[0][COUNT - 1]; usleep(1000))
        CHECK(pread(own, &last, sizeof last, place(1) - sizeof last) >= 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE), close(own);
    MPI_File_set_atomicity(file, 0);
}

/* A sync waits even for the writes whose requests were freed. */
static void several_at_once(MPI_File file) {
    MPI_Request requests[PARTS];
    MPI_Status statuses[PARTS];
    for (int part = 0; part < PARTS; part++)
        MPI_File_iwrite_at(file, place(part), written[part], COUNT, MPI_INT, requests), MPI_Request_free(requests);
    MPI_File_sync(file);
    for (int part = 0; part < PARTS; part++) MPI_File_iread_at(file, place(part), seen[part], COUNT, MPI_INT, requests + part);
    MPI_Waitall(PARTS, requests, statuses);
    CHECK(!memcmp(written, seen, sizeof seen) && counted(statuses + PARTS - 1, MPI_INT) == COUNT);
    MPI_File_iread_at(file, size * sizeof written - 8, seen, COUNT, MPI_INT, requests), MPI_Wait(requests, statuses);
    CHECK_EQUAL(counted(statuses, MPI_INT), 2);
}

/* The error is the file's, whose handler returns, and not the communicator's, which would end the job. */
static void a_full_disk(void) {
    MPI_File file;
    MPI_Request request;
    OK(MPI_File_open(MPI_COMM_SELF, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    OK(MPI_File_iwrite(file, written, COUNT, MPI_INT, &request));
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    MPI_File_close(&file);
}

int main(void) {
    start();
    for (int i = 0; i < PARTS * COUNT; i++) written[i / COUNT][i % COUNT] = i + rank + 1;
    MPI_File file = fresh("long", MPI_INFO_NULL);
    behind_a_lock(file, "long");
    several_at_once(file);
    MPI_File_close(&file);
    a_full_disk();
    return finish();
}
