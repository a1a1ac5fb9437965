/* Each failure has its class, reaches every rank that it concerns, and leaves none waiting. */
#include "files.h"

static int raised;
static void count_errors(MPI_File *file, int *code, ...) { raised += file && *code != MPI_SUCCESS; }

static void opening(void) {
    MPI_File file;
    MPI_Errhandler counting;
    CHECK_CLASS(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_NO_SUCH_FILE);
    CHECK(file == MPI_FILE_NULL);
    CHECK_CLASS(MPI_File_open(WORLD, ".", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_BAD_FILE);
    CHECK_CLASS(MPI_File_open(WORLD, "x", MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file), MPI_ERR_AMODE);
    CHECK_CLASS(MPI_File_open(WORLD, "x", rank ? MPI_MODE_RDWR : 0, MPI_INFO_NULL, &file), MPI_ERR_AMODE);
    CHECK_CLASS(MPI_File_open(WORLD, "x", rank ? MPI_MODE_RDWR : MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_NOT_SAME);
    CHECK_CLASS(MPI_File_open(WORLD, "/dev/null", MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR, MPI_INFO_NULL, &file), MPI_ERR_FILE_EXISTS);
    CHECK_CLASS(MPI_File_sync(MPI_FILE_NULL), MPI_ERR_FILE);
    MPI_File_create_errhandler(count_errors, &counting), MPI_File_set_errhandler(MPI_FILE_NULL, counting);
    CHECK_CLASS(MPI_File_delete("absent", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    OK(MPI_File_open(WORLD, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN), MPI_Errhandler_free(&counting);
    CHECK_CLASS(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_EQUAL(raised, 2);
    OK(MPI_File_close(&file));
}

static void interleave(MPI_File file) {
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, size * sizeof(int), &spaced), MPI_Type_commit(&spaced);
    OK(MPI_File_set_view(file, rank * sizeof(int), MPI_INT, spaced, "native", MPI_INFO_NULL));
    MPI_Type_free(&spaced);
}

static void full_disk(void) {
    MPI_File file;
    MPI_Request request;
    int numbers[100] = {0};
    OK(MPI_File_open(WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK_CLASS(MPI_File_write(file, numbers, 100, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    CHECK_CLASS(MPI_File_read(file, numbers, 100, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    interleave(file);
    CHECK_CLASS(MPI_File_write_all(file, numbers, 100, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    OK(MPI_File_iwrite_all(file, numbers, 100, MPI_INT, &request));
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    OK(MPI_File_close(&file));
}

static void arguments(void) {
    MPI_File file = fresh("arguments", MPI_INFO_NULL);
    int numbers[4] = {0};
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    interleave(file);
    CHECK_CLASS(MPI_File_write_at_all(file, -rank, numbers, 4, MPI_INT, MPI_STATUS_IGNORE), rank ? MPI_ERR_ARG : MPI_SUCCESS);
    CHECK_CLASS(MPI_File_write_at(file, 1L << 60, numbers, 4, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_write(file, numbers, 3, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_seek(file, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_read_all_end(file, numbers, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_set_size(file, rank), MPI_ERR_NOT_SAME);
    CHECK_CLASS(MPI_File_set_view(file, -5 * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
    for (int i = 0; i < 3; i++) {
        int displacements[][2] = {{-1, 4}, {4, 0}, {0, 1}};
        MPI_Datatype wrong;
        MPI_Type_indexed(2, INTS(2, 1), displacements[i], MPI_INT, &wrong), MPI_Type_commit(&wrong);
        CHECK_CLASS(MPI_File_set_view(file, 64, MPI_INT, wrong, "native", MPI_INFO_NULL), MPI_ERR_IO);
        MPI_Type_free(&wrong);
    }
    OK(MPI_File_close(&file));
}

int main(void) {
    start();
    opening();
    full_disk();
    arguments();
    return finish();
}
