// settings: TUTTI_TRANSPORTS=tcp
/* Structs travel as bytes, with padding that was never written, and plain numbers then follow by the same ways. Under
 * memcheck neither may be reported, and every number that arrives must count as defined. */
#include "check.h"

enum { LONGEST = 40000 };

typedef struct {
    char letter;
    long number;
} Padded;

static Padded *new_padded(int count) {
    Padded *structs = malloc(count * sizeof *structs);
    for (int index = 0; index < count; index++) structs[index].letter = 'a', structs[index].number = index;
    return structs;
}

static long *new_numbers(int count) {
    long *numbers = malloc(count * sizeof *numbers);
    for (int index = 0; index < count; index++) numbers[index] = index;
    return numbers;
}

static void check_numbers(const long *numbers, int count) {
    for (int index = 0; index < count; index++) CHECK_EQUAL(numbers[index], index);
}

/* Rank 0 sends only padded structs, and gets only numbers. */
static void messages(int count, int rounds) {
    int bytes = count * sizeof(Padded), other = !rank;
    void *out = rank ? (void *)new_numbers(2 * count) : new_padded(count);
    char *in, *both = malloc(2 * bytes);
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &in);
    for (int round = 0; round < rounds; round++) {
        memcpy(in, out, bytes);
        MPI_Sendrecv(out, bytes, MPI_BYTE, other, 0, in, bytes, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 0) check_numbers((long *)in, 2 * count);
        MPI_Allgather(out, bytes, MPI_BYTE, both, bytes, MPI_BYTE, WORLD);
        check_numbers((long *)(both + bytes), 2 * count);
    }
    MPI_Free_mem(in), free(both), free(out);
}

static void windows(void) {
    long *private = malloc(LONGEST * sizeof *private), *allocated, *numbers = new_numbers(LONGEST);
    Padded *structs = new_padded(LONGEST / 2);
    MPI_Win windows[2];
    MPI_Win_create(private, LONGEST * sizeof *private, 1, MPI_INFO_NULL, WORLD, &windows[0]);
    MPI_Win_allocate(LONGEST * sizeof *allocated, 1, MPI_INFO_NULL, WORLD, &allocated, &windows[1]);
    for (MPI_Win *window = windows; window < windows + 2; window++) {
        MPI_Win_fence(0, *window);
        MPI_Put(structs, LONGEST * sizeof(long), MPI_BYTE, !rank, 0, LONGEST * sizeof(long), MPI_BYTE, *window);
        MPI_Win_fence(0, *window);
        MPI_Put(numbers, LONGEST, MPI_LONG, !rank, 0, LONGEST, MPI_LONG, *window);
        MPI_Win_fence(0, *window);
    }
    check_numbers(private, LONGEST), check_numbers(allocated, LONGEST);
    FILE *sink = fopen("/dev/null", "w");
    CHECK_EQUAL(write(fileno(sink), allocated, 100), 100);
    fclose(sink);
    MPI_Win_free(&windows[0]), MPI_Win_free(&windows[1]);
    free(private), free(numbers), free(structs);
}

static void files(void) {
    MPI_File file;
    Padded *structs = new_padded(10);
    MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_ordered(file, structs, 10 * sizeof *structs, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    free(structs);
}

int main(void) {
    start();
    messages(1, 200), messages(100, 80), messages(3000, 8), messages(LONGEST, 3);
    windows(), files();
    return finish();
}
