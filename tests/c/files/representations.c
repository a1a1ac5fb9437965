/* external32 and a user's representation, with views that scale to them. */
#include "files.h"

enum { MANY = 700000 };

static void external32(void) {
    MPI_File file = fresh("external", MPI_INFO_NULL);
    MPI_Datatype spaced;
    MPI_Status status;
    MPI_Aint extent;
    unsigned char all[32];
    long own[2] = {rank + 1, -2}, back[3] = {0, 0, 7};
    MPI_Type_vector(2, 1, 2, MPI_LONG, &spaced), MPI_Type_commit(&spaced);
    MPI_File_set_view(file, 4 * rank, MPI_LONG, spaced, "external32", MPI_INFO_NULL);
    MPI_File_get_type_extent(file, spaced, &extent);
    CHECK_EQUAL(extent, 12);
    MPI_File_write_all(file, own, 2, MPI_LONG, &status);
    CHECK_EQUAL(counted(&status, MPI_LONG), 2);
    CHECK_EQUAL(contents("external", all, sizeof all), 16);
    CHECK(!memcmp(all, "\0\0\0\1\0\0\0\2\377\377\377\376\377\377\377\376", 16));
    MPI_File_set_size(file, 14);
    MPI_File_read_at(file, 0, back, 3, MPI_LONG, &status);
    CHECK_EQUAL(counted(&status, MPI_LONG), 2 - rank);
    CHECK(back[0] == own[0] && back[1] == (rank ? 0 : -2) && back[2] == 7);
    MPI_Type_free(&spaced), MPI_File_close(&file);
}

/* Ints are stored as shorts. */
static int stored_extent(MPI_Datatype type, MPI_Aint *extent, void *calls) {
    *extent = sizeof(short);
    return type == MPI_INT && calls ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int widen(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *calls) {
    for (int i = 0; i < count; i++) ((int *)memory)[position + i] = ((short *)stored)[i];
    return ++*(int *)calls && type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int narrow(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *calls) {
    for (int i = 0; i < count; i++)
        if ((((short *)stored)[i] = ((int *)memory)[position + i]) != ((int *)memory)[position + i]) return MPI_ERR_ARG;
    return ++*(int *)calls && type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static void users(void) {
    static int own[MANY], back[MANY], calls;
    MPI_File file = fresh("shorts", MPI_INFO_NULL);
    MPI_Offset bytes;
    OK(MPI_Register_datarep("shorts", widen, narrow, stored_extent, &calls));
    CHECK_CLASS(MPI_Register_datarep("shorts", widen, narrow, stored_extent, &calls), MPI_ERR_DUP_DATAREP);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "shorts", MPI_INFO_NULL);
    for (int i = 0; i < MANY; i++) own[i] = i % 30011 - rank;
    MPI_File_write_ordered(file, own, MANY, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file), MPI_File_get_size(file, &bytes);
    CHECK_EQUAL(bytes, size * MANY * sizeof(short));
    MPI_File_read_at(file, rank * MANY, back, MANY, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(calls > 2 && !memcmp(own, back, sizeof own));
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_write(file, INTS(1 << 20), 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "longs", MPI_INFO_NULL), MPI_ERR_UNSUPPORTED_DATAREP);
    MPI_File_close(&file);
}

int main(void) {
    start();
    external32();
    users();
    return finish();
}
