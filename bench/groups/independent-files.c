// suites: more-files
/* Independent access, the shared pointer, and collective access to long stretches. */
#include "../bench.h"

enum { RECORDS = 16 };

/* Records go through the shared pointer, which starts over so that the file stays short. */
static void append(MPI_File file, int bytes, int in_order) {
    MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
    for (int i = 0; i < RECORDS; i++)
        (in_order ? MPI_File_write_ordered : MPI_File_write_shared)(file, a, bytes, MPI_BYTE, IGNORE);
    MPI_Barrier(WORLD);
}

static void independent_files(void) {
    const char *path = scratch_path();
    MPI_File file;
    MPI_Datatype view;
    MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (long bytes = 256; bytes <= 1 << 20; bytes *= 64) {
        long n = vary(bytes), at = 2 * bytes * rank;
        CASE(n, MPI_File_write_at(file, at, a, n, MPI_BYTE, IGNORE), "write-at/%ld", bytes);
        CASE(n, MPI_File_read_at(file, at, b, n, MPI_BYTE, IGNORE), "read-at/%ld", bytes);
        CASE(n, MPI_File_write_at_all(file, at, a, n, MPI_BYTE, IGNORE), "write-at-all/%ld", bytes);
        CASE(n, MPI_File_read_at_all(file, at, b, n, MPI_BYTE, IGNORE), "read-at-all/%ld", bytes);
    }
    int n = vary(256), blocks = vary(1024);
    CASE(n, append(file, n, 0), "16-shared-writes/256");
    CASE(n, append(file, n, 1), "16-ordered-writes/256");
    MPI_Type_vector(blocks, n, n * size, MPI_BYTE, &view), MPI_Type_commit(&view);
    MPI_File_set_view(file, rank * n, MPI_BYTE, view, "native", MPI_INFO_NULL);
    CASE(n * blocks, MPI_File_write_at(file, 0, a, n * blocks, MPI_BYTE, IGNORE), "write-strided/256");
    CASE(n * blocks, MPI_File_read_at(file, 0, b, n * blocks, MPI_BYTE, IGNORE), "read-strided/256");
    MPI_File_close(&file), MPI_Type_free(&view);
    CASE(0, MPI_File_open(WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file); MPI_File_close(&file), "open-close");
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_File_delete(path, MPI_INFO_NULL);
}

GROUP(independent_files, .name = "independent-files", .brisk = 1)
