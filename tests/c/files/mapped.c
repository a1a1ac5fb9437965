// ranks: 1 3
// flags: -O2
/* Accesses that go through a mapping of the file: those of many short regions, and those that come again. */
#include "files.h"
#include <sys/stat.h>

enum { BYTES = 400000, MOST_RANKS = 3, EDGE = 256 << 20 };
static unsigned char given[BYTES], seen[BYTES + 16], whole[2 * MOST_RANKS * BYTES];

static unsigned char value(int writer, long index, int round) { return (index * 7 + index / 251 + 31 * writer + round) | 1; }

static int is_mapped(const char *name) {
    char line[4200];
    int found = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) found |= strstr(line, name) != NULL;
    return fclose(maps), found;
}

/* The ranks' blocks take turns, and after each turn comes a block that nobody writes. */
static void set_turns(MPI_File file, MPI_Offset start, int block) {
    MPI_Datatype view;
    MPI_Type_vector(BYTES / block, block, block * (size + 1), MPI_BYTE, &view), MPI_Type_commit(&view);
    OK(MPI_File_set_view(file, start + rank * block, MPI_BYTE, view, "native", MPI_INFO_NULL));
    MPI_Type_free(&view);
}

static void rounds(const char *maps, MPI_Offset start, int block, int together) {
    MPI_Info info;
    MPI_Status status;
    MPI_Info_create(&info), MPI_Info_set(info, "tutti_map", maps);
    MPI_File file = fresh("turns", info);
    int plain = open("turns", O_RDONLY);
    set_turns(file, start, block);
    for (int round = 0; round < 4; round++) {
        for (long i = 0; i < BYTES; i++) given[i] = value(rank, i, round);
        (together ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, given, BYTES, MPI_BYTE, &status);
        CHECK_EQUAL(counted(&status, MPI_BYTE), BYTES);
        MPI_Barrier(WORLD);
        long length = pread(plain, whole, sizeof whole, start);
        CHECK_EQUAL(length, BYTES * (size + 1) - block);
        for (long i = 0; i < length; i++) {
            int writer = i / block % (size + 1);
            CHECK_EQUAL(whole[i], writer == size ? 0 : value(writer, i / block / (size + 1) * block + i % block, round));
        }
        (together ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, seen + 4 * round, BYTES, MPI_BYTE, &status);
        CHECK(counted(&status, MPI_BYTE) == BYTES && !memcmp(seen + 4 * round, given, BYTES));
        MPI_Barrier(WORLD);
    }
    CHECK(!strcmp(maps, "true") || !is_mapped("/turns"));

    /* Another program cuts the file short. What lay beyond is gone, and may be written again. */
    if (rank == 0) CHECK(!truncate("turns", start + block * (size + 1)));
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 0, seen, BYTES, MPI_BYTE, &status);
    CHECK_EQUAL(counted(&status, MPI_BYTE), block);
    MPI_Barrier(WORLD);
    MPI_File_write_at(file, 0, given, BYTES, MPI_BYTE, &status);
    MPI_File_read_at(file, 0, seen, BYTES, MPI_BYTE, &status);
    CHECK(counted(&status, MPI_BYTE) == BYTES && !memcmp(seen, given, BYTES));
    MPI_File_close(&file), MPI_Info_free(&info), close(plain);
    CHECK(!is_mapped("/turns"));
}

/* Stores to pages that are dirty already would leave the file's time as it was. */
static void dated(void) {
    MPI_File file;
    struct stat facts;
    OK(MPI_File_open(MPI_COMM_SELF, "dated", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    OK(MPI_File_write_at(file, 0, given, BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(!utimensat(AT_FDCWD, "dated", (struct timespec[]){{1, 0}, {1, 0}}, 0));
    OK(MPI_File_write_at(file, 0, given, BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(!stat("dated", &facts) && facts.st_mtime > 1);
    CHECK_CLASS(MPI_File_read_at(file, 0, seen, BYTES, MPI_BYTE, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    MPI_File_close(&file);
}

int main(void) {
    static const int blocks[] = {25, 3125, 50000};
    start();
    for (int i = 0; i < 2 * LENGTH(blocks); i++) {
        rounds("true", 0, blocks[i / 2], i % 2);
        rounds("true", EDGE - BYTES - 3, blocks[i / 2], i % 2);
    }
    rounds("false", 0, blocks[0], 0);
    if (rank == 0) dated();
    return finish();
}
