// suites: files
/* Collective access to a file whose blocks go to the ranks in turn. */
#include "../bench.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void files(void) {
    const char *path = scratch_path();
    for (int block = 64; block <= 64 << 10; block *= 1024) {
        MPI_File file;
        MPI_Datatype view;
        int n = vary(block), blocks = (4 << 20) / block;
        MPI_Type_vector(blocks, n, n * size, MPI_BYTE, &view), MPI_Type_commit(&view);
        MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        MPI_File_set_view(file, rank * n, MPI_BYTE, view, "native", MPI_INFO_NULL);
        CASE(n * blocks, MPI_File_write_at_all(file, 0, a, n * blocks, MPI_BYTE, IGNORE), "write-interleaved/%d",
             block);
        CASE(n * blocks, MPI_File_read_at_all(file, 0, b, n * blocks, MPI_BYTE, IGNORE), "read-interleaved/%d", block);
        MPI_File_close(&file), MPI_Type_free(&view), MPI_Barrier(WORLD);
        int plain = open(path, O_RDONLY);
        for (long i = 0; i < blocks; i++)
            check(pread(plain, b, n, (i * size + rank) * n) == n && !memcmp(b, a + i * n, n), "the file's bytes");
        close(plain), MPI_Barrier(WORLD);
        if (rank == 0) unlink(path);
        MPI_Barrier(WORLD);
    }
}

GROUP(files, .name = "files")
