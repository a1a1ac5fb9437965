/* What the tests of files share. */
#include "../datatype/shapes.h"
#include <fcntl.h>

#define OK(call) CHECK_CLASS(call, MPI_SUCCESS)

/* A new file that goes away when it is closed, and whose errors end the job. */
static inline MPI_File fresh(const char *name, MPI_Info info) {
    MPI_File file;
    OK(MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

/* Collective: reads the file without MPI, and returns its length. */
static inline long contents(const char *name, void *into, size_t room) {
    MPI_Barrier(WORLD);
    int file = open(name, O_RDONLY);
    long length = read(file, into, room);
    close(file);
    MPI_Barrier(WORLD);
    return length;
}

static inline int counted(const MPI_Status *status, MPI_Datatype type) {
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}
