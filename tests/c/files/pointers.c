// ranks: 1 3
// settings: TUTTI_TRANSPORTS=tcp
/* The individual and the shared pointer, and atomic mode. */
#include "files.h"
#include <glob.h>

static void individual(void) {
    MPI_File file = fresh("individual", MPI_INFO_NULL);
    MPI_Datatype pairs, etype, filetype;
    MPI_Offset at;
    char name[MPI_MAX_DATAREP_STRING];
    MPI_Type_vector(2, 2, 4, MPI_INT, &pairs), MPI_Type_commit(&pairs);
    MPI_File_set_view(file, 14, MPI_INT, pairs, "native", MPI_INFO_NULL), MPI_Type_free(&pairs);
    MPI_File_write_all(file, INTS(1, 2, 3), 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_get_position(file, &at);
    CHECK_EQUAL(at, 3);
    MPI_File_get_byte_offset(file, at, &at);
    CHECK_EQUAL(at, 34);
    MPI_File_seek(file, -1, MPI_SEEK_END), MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_File_get_position(file, &at);
    CHECK_EQUAL(at, 1);
    MPI_File_get_view(file, &at, &etype, &filetype, name);
    CHECK(at == 14 && etype == MPI_INT && !strcmp(name, "native"));
    CHECK_SHAPE(filetype, 16, 0, 24);
    MPI_Type_free(&filetype), MPI_File_close(&file);
}

static void shared(void) {
    enum { TIMES = 100 };
    int all[8 * TIMES + 64], next[8] = {0}, own[8], ordered = size * (size - 1) / 2;
    MPI_File file = fresh("shared", MPI_INFO_NULL);
    MPI_Offset at;
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int i = 0; i < TIMES; i++) MPI_File_write_shared(file, INTS(i * size + rank), 1, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < rank; i++) own[i] = -rank;
    MPI_File_write_ordered(file, own, rank, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQUAL(contents("shared", all, sizeof all), (size * TIMES + ordered) * sizeof(int));
    for (int i = 0; i < size * TIMES; i++) CHECK_EQUAL(all[i] / size, next[all[i] % size]++);
    for (int who = 0, i = size * TIMES; who < size; who++)
        for (int k = 0; k < who; k++) CHECK_EQUAL(all[i++], -who);
    MPI_File_seek_shared(file, -ordered, MPI_SEEK_END), MPI_File_get_position_shared(file, &at);
    CHECK_EQUAL(at, size * TIMES);
    memset(own, 0, sizeof own);
    MPI_File_read_ordered_begin(file, own, rank, MPI_INT), MPI_File_read_ordered_end(file, own, MPI_STATUS_IGNORE);
    for (int i = 0; i < rank; i++) CHECK_EQUAL(own[i], -rank);
    MPI_File_close(&file);
}

static void appending_in_sequence(void) {
    MPI_File file;
    MPI_Offset at;
    char all[32];
    for (int pass = 0; pass < 2; pass++) {
        OK(MPI_File_open(WORLD, "ufs:log", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &file));
        OK(MPI_File_get_position_shared(file, &at));
        CHECK_EQUAL(at, 2 * pass * size);
        OK(MPI_File_write_ordered(file, &(char){'a' + rank}, 1, MPI_CHAR, MPI_STATUS_IGNORE));
        OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL));
        OK(MPI_File_write_ordered(file, &(char){'a' + rank}, 1, MPI_CHAR, MPI_STATUS_IGNORE));
        CHECK_CLASS(MPI_File_seek(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
        OK(MPI_File_close(&file));
    }
    CHECK_EQUAL(contents("log", all, sizeof all), 4 * size);
    for (int i = 0; i < 4 * size; i++) CHECK_EQUAL(all[i], 'a' + i % size);
    if (rank == 0) OK(MPI_File_delete("log", MPI_INFO_NULL));
}

/* All write and read the same scattered bytes, and never see a mixture. */
static void atomic(void) {
    enum { COUNT = 300 };
    MPI_File file = fresh("atomic", MPI_INFO_NULL);
    MPI_Datatype spaced;
    char bytes[COUNT];
    int flag;
    MPI_Type_create_resized(MPI_BYTE, 0, 3, &spaced), MPI_Type_commit(&spaced);
    MPI_File_set_view(file, 0, MPI_BYTE, spaced, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1), MPI_File_get_atomicity(file, &flag);
    CHECK(flag);
    for (int round = 0; round < 30; round++) {
        memset(bytes, round * size + rank, COUNT);
        (round % 2 ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, bytes, COUNT, MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, bytes, COUNT, MPI_BYTE, MPI_STATUS_IGNORE);
        CHECK(!memcmp(bytes, bytes + 1, COUNT - 1));
    }
    MPI_Type_free(&spaced), MPI_File_close(&file);
}

int main(void) {
    glob_t left;
    start();
    individual();
    shared();
    appending_in_sequence();
    atomic();
    CHECK(glob(".tutti*", 0, NULL, &left) == GLOB_NOMATCH);
    return finish();
}
