/* Files. Every rank keeps a model of the whole file. A round deals its blocks out among the ranks, which write or read
 * them through views. */
#include "soak.h"

typedef struct {
    Team *team;
    MPI_File handle;
    const Unit *word;
    char *model;
    long words;
} File;

static void transfer(File *file, Dice *dice, Data *data, bool writes) {
    MPI_File handle = file->handle;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Count bytes;
    int way = below(dice, 7);
    note("%s %d", writes ? "write" : "read", way);
#define EITHER(prefix, suffix, ...) \
    (writes ? MPI_File_##prefix##write##suffix(handle, __VA_ARGS__) \
            : MPI_File_##prefix##read##suffix(handle, __VA_ARGS__))
    if (way == 0) EITHER(, , BUFFER(data), &status);
    if (way == 1) EITHER(, _all, BUFFER(data), &status);
    if (way == 2) EITHER(, _at_all, 0, BUFFER(data), &status);
    if (way == 3) EITHER(i, _at, 0, BUFFER(data), &request);
    if (way == 4 || way == 5) EITHER(i, _all, BUFFER(data), &request);
    if (way == 6) EITHER(, _all_begin, BUFFER(data)), EITHER(, _all_end, data->base, &status);
    if (request != MPI_REQUEST_NULL) complete(1, &request, &status);
    MPI_Get_count_c(&status, MPI_BYTE, &bytes);
    CHECK(bytes == data->starts[1]);
}

/* Gives this rank's blocks of the model a buffer, and moves them. */
static void move_blocks(File *file, Dice *dice, bool writes) {
    const Team *team = file->team;
    long word = file->word->bytes, longest = MAX(pick_bytes(dice, 100000) / word, file->words / 2000) + 1;
    long start = below(dice, file->words / 4 + 1), total = 0;
    bool is_cyclic = one_in(dice, 2);
    int count = 0, *lengths = NEW(int, file->words), *places = NEW(int, file->words);
    char *packed = malloc(file->words * word + 1);
    for (long at = start, block = 0, length; at < file->words; at += length, block++) {
        length = is_cyclic ? longest : 1 + below(dice, longest), length = MIN(length, file->words - at);
        /* Some blocks are nobody's. */
        int owner = is_cyclic ? block % team->size : below(dice, team->size + 1);
        if (writes && owner < team->size) make_pattern(file->model + at * word, length * word, roll(dice));
        if (owner != team->me) continue;
        memcpy(packed + total * word, file->model + at * word, length * word);
        lengths[count] = length, places[count++] = at - start, total += length;
    }
    MPI_Datatype view;
    if (count) MPI_Type_indexed(count, lengths, places, file->word->type, &view);
    else MPI_Type_dup(file->word->type, &view);
    MPI_Type_commit(&view);
    MPI_File_set_view(file->handle, start * word, file->word->type, view, "native", MPI_INFO_NULL);
    MPI_Type_free(&view);
    Data *data = new_data(file->word, total);
    set_bytes(data, 0, packed, total * word, writes);
    transfer(file, dice, data, writes);
    check_and_free(data);
    free(lengths), free(places), free(packed);
}

/* Through the shared pointer: in the order of the ranks, or equal records in any order. */
static void write_in_turn(File *file, Dice *dice) {
    const Team *team = file->team;
    long word = file->word->bytes, words = pick_bytes(dice, file->words / team->size);
    bool is_ordered = one_in(dice, 2);
    uint64_t key = roll(dice);
    MPI_Offset position;
    note("shared pointer");
    MPI_File_set_view(file->handle, 0, file->word->type, file->word->type, "native", MPI_INFO_NULL);
    MPI_Barrier(team->comm);
    for (int member = 0; member < team->size; member++)
        make_pattern(file->model + member * words * word, words * word, key + is_ordered * member);
    Data *data = new_data(file->word, words);
    fill_block(data, 0, key + is_ordered * team->me);
    (is_ordered ? MPI_File_write_ordered : MPI_File_write_shared)(file->handle, BUFFER(data), MPI_STATUS_IGNORE);
    check_and_free(data);
    MPI_Barrier(team->comm);
    MPI_File_get_position_shared(file->handle, &position);
    CHECK(position == words * team->size);
}

static void settle(File *file) {
    MPI_File_sync(file->handle), MPI_Barrier(file->team->comm), MPI_File_sync(file->handle);
}

void files(Team *team, Dice *dice) {
    File file = {team};
    file.word = unsigned_unit(1 << below(dice, 4)), file.words = pick_bytes(dice, 4 << 20) / file.word->bytes;
    file.model = NEW(char, file.words *file.word->bytes);
    char name[64], window[16];
    MPI_Info hints;
    snprintf(name, sizeof name, "soak-%d-%lx", getpid(), (unsigned long)roll(dice));
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, team->comm);
    MPI_Info_create(&hints);
    snprintf(window, sizeof window, "%ld", 4096L << below(dice, 9));
    if (one_in(dice, 2)) MPI_Info_set(hints, "cb_buffer_size", window);
    if (one_in(dice, 2))
        MPI_Info_set(hints, "romio_cb_write", "enable"), MPI_Info_set(hints, "romio_cb_read", "enable");
    MPI_File_open(team->comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints, &file.handle);
    MPI_Info_free(&hints);
    MPI_File_set_atomicity(file.handle, one_in(dice, 6));
    MPI_File_write_at_all(file.handle, 0, file.model, team->me ? 0 : file.words, file.word->type, MPI_STATUS_IGNORE);
    for (int rounds = 1 + below(dice, 2); rounds > 0; rounds--) {
        settle(&file);
        if (one_in(dice, 4)) write_in_turn(&file, dice);
        else move_blocks(&file, dice, true);
        settle(&file);
        move_blocks(&file, dice, false);
    }
    MPI_File_close(&file.handle);
    free(file.model);
}
