// ranks: 1 2
#include "layouts.h"

/* Writes a layout to a file in which the ranks' blocks alternate, and reads it back as bytes; then the reverse. */
static void round_trips(const Layout *layout, Twin data, Twin packed, int block, int is_collective) {
    MPI_Datatype view = resized(vector(1, block, 1, MPI_BYTE), block * size);
    MPI_Type_commit(&view), scramble(data), scramble(packed);
    int (*write_at)(MPI_File, MPI_Offset, const void *, int, MPI_Datatype, MPI_Status *) =
        is_collective ? MPI_File_write_at_all : MPI_File_write_at;
    int (*read_at)(MPI_File, MPI_Offset, void *, int, MPI_Datatype, MPI_Status *) =
        is_collective ? MPI_File_read_at_all : MPI_File_read_at;
    ON_BOTH {
        MPI_File file;
        MPI_Request request;
        int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
        MPI_File_open(WORLD, side ? "device" : "host", mode, MPI_INFO_NULL, &file);
        MPI_File_set_view(file, rank * block, MPI_BYTE, view, "native", MPI_INFO_NULL);
        write_at(file, 0, DATA(IN(data), layout), MPI_STATUS_IGNORE), MPI_Barrier(WORLD);
        read_at(file, 0, IN(packed) + 1, layout->bytes, MPI_BYTE, MPI_STATUS_IGNORE), MPI_Barrier(WORLD);
        MPI_File_iwrite_at(file, 0, IN(packed), layout->bytes, MPI_BYTE, &request),
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD), read_at(file, 0, DATA(IN(data), layout), MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    COMPARE(packed, "writing %s in blocks of %d", layout->name, block);
    COMPARE(data, "reading %s in blocks of %d", layout->name, block);
}

int main(void) {
    start_gpu(MPI_THREAD_SINGLE), make_layouts();
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    Twin data = twin(PLAIN, ARENA), packed = twin(PLAIN, ARENA);
    EACH_LAYOUT (layout)
        for (int way = 0; way < 4; way++) round_trips(layout, data, packed, way / 2 ? 200 : 1 << 20, way % 2);
    return finish();
}
