// ranks: 1 2
/* Any layout may be received into any other, at sizes that reach every protocol. */
#include "shapes.h"

enum { LAYOUTS = 6, ROW = 96 };

/* A committed type of rows * ROW bytes, which spans less than three times that. */
static MPI_Datatype layout(int which, int rows) {
    MPI_Datatype inner = MPI_DATATYPE_NULL, type;
    int *lengths = malloc(2 * rows * sizeof(int)), *offsets = malloc(2 * rows * sizeof(int));
    for (int i = 0; i < 2 * rows; i++) {
        int cut = 1 + pattern(i / 2) % (ROW - 1);
        lengths[i] = i % 2 ? ROW - cut : cut, offsets[i] = (2 * rows - 1 - i) * ROW;
    }
    switch (which) {
    case 0: MPI_Type_contiguous(rows * ROW, MPI_BYTE, &type); break;
    case 1: MPI_Type_vector(rows * ROW / 4, 4, 8, MPI_BYTE, &type); break;
    case 2: MPI_Type_vector(3, rows * ROW / 3, rows * ROW / 3 + 5, MPI_BYTE, &type); break;
    case 3: MPI_Type_indexed(2 * rows, lengths, offsets, MPI_BYTE, &type); break;
    case 4:
        MPI_Type_indexed(3, INTS(24, 5, 3), INTS(0, 48, 56), MPI_BYTE, &inner);
        MPI_Type_contiguous(rows * 3, inner, &type);
        break;
    default:
        MPI_Type_vector(ROW / 8, 8, 8 * rows, MPI_BYTE, &inner);
        MPI_Type_create_hvector(rows, 1, 8, inner, &type);
    }
    if (inner != MPI_DATATYPE_NULL) MPI_Type_free(&inner);
    free(lengths), free(offsets);
    MPI_Type_commit(&type);
    return type;
}

static void exchange(int sent, int received, int rows) {
    int span = 3 * rows * ROW, position = 0, peer = size - 1 - rank, count;
    unsigned char *from = patterned(span), *packed = malloc(span), *to = calloc(span, 1), *expected = calloc(span, 1);
    MPI_Datatype out = layout(sent, rows), in = layout(received, rows);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Pack(from, 1, out, packed, span, &position, WORLD);
    MPI_Unpack(packed, position, &(int){0}, expected, 1, in, WORLD);
    /* Every other message arrives unexpected, and both types are freed while in use. */
    MPI_Isend(from, 1, out, peer, 0, WORLD, requests + 1);
    if ((sent + received) % 2) MPI_Probe(peer, 0, WORLD, statuses);
    MPI_Irecv(to, 1, in, peer, 0, WORLD, requests);
    MPI_Type_free(&out), MPI_Type_free(&in);
    MPI_Waitall(2, requests, statuses);
    MPI_Get_count(statuses, MPI_BYTE, &count);
    if (count != rows * ROW || memcmp(to, expected, span)) FAIL("%d rows from layout %d into %d", rows, sent, received);
    free(from), free(packed), free(to), free(expected);
}

int main(void) {
    start();
    for (int rows = 1; rows < 20000; rows = rows * 7 - 2)
        for (int pair = 0; pair < LAYOUTS * LAYOUTS; pair++) exchange(pair / LAYOUTS, pair % LAYOUTS, rows);
    return finish();
}
