// ranks: 1 2 5
// settings: TUTTI_TRANSPORTS=tcp
/* Random views with holes, in every form of access and with windows of many sizes, against a byte-by-byte model. */
#include "files.h"

enum { TILE = 1500, LENGTH_OF_FILE = 7 * TILE, START = 37, FORMS = 4 };

static unsigned draw(unsigned trial, unsigned at) { return (unsigned)(((trial << 16) + at + 1L) * (at + 77L) * 0x9e3779b97f4a7c15u >> 40); }

/* Whose view has this byte of a tile. Rank `size` stands for a hole, and in some trials ranks share bytes. */
static int has(int trial, int who, int byte) {
    int owner = draw(trial, byte / (1 + trial % 7 * 9)) % (size + trial % 2);
    return owner == who || (trial % 5 == 0 && owner + 1 == who);
}

/* The places in the file of the bytes that `who` moves, which start `*skip` into its stream. */
static int places_of(int trial, int who, int *places, int *skip) {
    int count = 0, seen = 0, wanted = draw(trial, 9000 + who) % 4 ? draw(trial, 8000 + who) % (6 * TILE) : 0;
    *skip = draw(trial, 7000 + who) % 200;
    for (int at = 0; at < 6 * TILE && count < wanted; at++)
        if (has(trial, who, at % TILE) && seen++ >= *skip) places[count++] = START + at;
    return count;
}

static void set_view(MPI_File file, int trial) {
    int offsets[TILE], count = 0;
    MPI_Datatype bytes, tile;
    for (int at = 0; at < TILE; at++)
        if (has(trial, rank, at)) offsets[count++] = at;
    MPI_Type_create_indexed_block(count, 1, offsets, MPI_BYTE, &bytes);
    MPI_Type_create_resized(bytes, 0, TILE, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, START, MPI_BYTE, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&bytes), MPI_Type_free(&tile);
}

#define ACCESS(verb, form, file, skip, memory, count, type, status) \
    do { \
        MPI_Request request; \
        MPI_File_seek(file, skip, MPI_SEEK_SET); \
        if (form == 0) MPI_File_##verb##_at(file, skip, memory, count, type, status); \
        if (form == 1) MPI_File_##verb##_at_all(file, skip, memory, count, type, status); \
        if (form == 2) MPI_File_i##verb##_all(file, memory, count, type, &request), MPI_Wait(&request, status); \
        if (form == 3) MPI_File_##verb##_all_begin(file, memory, count, type), MPI_File_##verb##_all_end(file, memory, status); \
    } while (0)

static void run(int trial, MPI_Datatype element, int step) {
    static unsigned char model[LENGTH_OF_FILE], seen[LENGTH_OF_FILE + 1], memory[2 * LENGTH_OF_FILE];
    static int places[LENGTH_OF_FILE];
    const char *windows[] = {"512", "1000", "4096", "1000000"}, *aggregators[] = {"1", "2", "3", "99"};
    int form = trial % FORMS, skip, count, present = 0, end = START + draw(trial, 1) % (6 * TILE);
    MPI_Status status;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", windows[draw(trial, 2) % 4]), MPI_Info_set(info, "cb_nodes", aggregators[draw(trial, 3) % 4]);
    MPI_Info_set(info, "ind_rd_buffer_size", windows[draw(trial, 4) % 4]);
    if (trial % 3 == 0) MPI_Info_set(info, "romio_cb_write", "enable"), MPI_Info_set(info, "romio_cb_read", "enable");
    MPI_File file = fresh("data", info);
    MPI_Info_free(&info);

    memset(model, 0xee, sizeof model);
    if (rank == 0) MPI_File_write(file, model, sizeof model, MPI_BYTE, MPI_STATUS_IGNORE);
    set_view(file, trial);
    for (int who = 0; who < size; who++)
        for (int i = places_of(trial, who, places, &skip); i-- > 0;) model[places[i]] = pattern(places[i]);
    count = places_of(trial, rank, places, &skip);
    for (int i = 0; i < count; i++) memory[i * step] = pattern(places[i]);
    ACCESS(write, form, file, skip, memory, count, element, &status);
    CHECK_EQUAL(counted(&status, element), count);
    CHECK_EQUAL(contents("data", seen, sizeof seen), LENGTH_OF_FILE);
    if (memcmp(seen, model, sizeof model)) FAIL("trial %d wrote the wrong bytes", trial);

    MPI_File_set_size(file, end);
    while (present < count && places[present] < end) present++;
    memset(memory, 0, sizeof memory);
    ACCESS(read, form, file, skip, memory, count, element, &status);
    CHECK_EQUAL(counted(&status, element), present);
    for (int i = 0; i < count * step; i++) CHECK_EQUAL(memory[i], i % step || i / step >= present ? 0 : model[places[i / step]]);
    MPI_File_close(&file);
}

/* Several are outstanding at once, and ranks wait for them in different orders. */
static void outstanding(void) {
    enum { ROWS = 6, EACH = 3000 };
    static int rows[ROWS][EACH], all[ROWS * EACH * 8];
    MPI_File file = fresh("outstanding", MPI_INFO_NULL);
    MPI_Request requests[ROWS];
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, size * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, rank * sizeof(int), MPI_INT, spaced, "native", MPI_INFO_NULL);
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < EACH; i++) rows[row][i] = (row * EACH + i) * size + rank;
        MPI_File_iwrite_all(file, rows[row], EACH, MPI_INT, requests + row);
    }
    for (int row = 0; row < ROWS; row++) MPI_Wait(requests + (row + rank) % ROWS, MPI_STATUS_IGNORE);
    CHECK_EQUAL(contents("outstanding", all, sizeof all), ROWS * EACH * size * sizeof(int));
    for (int i = 0; i < ROWS * EACH * size; i++) CHECK_EQUAL(all[i], i);
    MPI_Type_free(&spaced), MPI_File_close(&file);
}

/* Interleaved bytes a terabyte apart take no time for the windows in between; a view may read bytes twice. */
static void sparse_and_overlapping(void) {
    MPI_File file = fresh("sparse", MPI_INFO_NULL);
    MPI_Datatype far, twice;
    char own[2] = {'a' + rank, 'A' + rank}, back[4];
    MPI_Type_create_hvector(2, 1, 1L << 40, MPI_BYTE, &far), MPI_Type_commit(&far);
    MPI_File_set_view(file, rank, MPI_BYTE, far, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, own, 2, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Type_create_hindexed_block(4, 1, AINTS(0, 0, 1L << 40, 1L << 40), MPI_BYTE, &twice), MPI_Type_commit(&twice);
    MPI_File reading;
    OK(MPI_File_open(WORLD, "sparse", MPI_MODE_RDONLY, MPI_INFO_NULL, &reading));
    OK(MPI_File_set_view(reading, rank, MPI_BYTE, twice, "native", MPI_INFO_NULL));
    OK(MPI_File_read_all(reading, back, 4, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_File_close(&reading);
    CHECK(back[0] == own[0] && back[1] == own[0] && back[2] == own[1] && back[3] == own[1]);
    MPI_Type_free(&far), MPI_Type_free(&twice), MPI_File_close(&file);
}

int main(void) {
    MPI_Datatype every_other;
    start();
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &every_other), MPI_Type_commit(&every_other);
    for (int trial = 0; trial < 72; trial++) trial / FORMS % 2 ? run(trial, every_other, 2) : run(trial, MPI_BYTE, 1);
    outstanding();
    sparse_and_overlapping();
    return finish();
}
