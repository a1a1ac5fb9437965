// ranks: singleton
/* Packing whole, by stretches and as external32; regions; and counting elements. */
#include "shapes.h"

/* The packed form of 3 items is: a short, a long double, 2 ints; 3 times. */
enum { ITEMS = 3, SIZE = 26, EXTENT = 48, TOTAL = ITEMS * SIZE };
static MPI_Datatype mixed;

static int place(int byte) {
    int within = byte % SIZE;
    return byte / SIZE * EXTENT + (within < 2 ? within : within < 18 ? 14 + within : 18 + within);
}

static int is_edge(int byte) { return byte % SIZE == 0 || byte % SIZE == 2 || byte % SIZE == 18 || byte % SIZE == 22; }

static void every_stretch(int split) {
    unsigned char *memory = patterned(ITEMS * EXTENT);
    for (int offset = 0; offset <= TOTAL; offset++)
        for (int bytes = 0; bytes <= TOTAL + 1; bytes++) {
            unsigned char packed[TOTAL + 2] = {0}, back[ITEMS * EXTENT] = {0}, expected[ITEMS * EXTENT] = {0};
            int end = offset + bytes < TOTAL ? offset + bytes : TOTAL;
            MPI_Count done;
            while (split == MPIX_SPLIT_ELEMENTS && end > offset && !is_edge(end)) end--;
            MPIX_Pack_range(memory, ITEMS, mixed, offset, packed, bytes, split, &done);
            CHECK_EQUAL(done, end - offset);
            for (int i = 0; i < LENGTH(packed); i++) CHECK_EQUAL(packed[i], i < done ? pattern(place(offset + i)) : 0);
            MPIX_Unpack_range(back, ITEMS, mixed, offset, packed, bytes, split, &done);
            CHECK_EQUAL(done, end - offset);
            for (int i = offset; i < end; i++) expected[place(i)] = pattern(place(i));
            CHECK(!memcmp(back, expected, sizeof back));
        }
    free(memory);
}

static void elements(void) {
    for (int bytes = 0, edges = 0; bytes <= TOTAL; edges += is_edge(bytes++)) {
        MPI_Status status = {0};
        int seen;
        MPI_Status_set_elements(&status, MPI_BYTE, bytes);
        MPI_Get_count(&status, mixed, &seen);
        CHECK_EQUAL(seen, bytes % SIZE ? MPI_UNDEFINED : bytes / SIZE);
        MPI_Get_elements(&status, mixed, &seen);
        CHECK_EQUAL(seen, is_edge(bytes) ? edges : MPI_UNDEFINED);
        if (!is_edge(bytes)) continue;
        MPI_Status_set_elements(&status, mixed, edges);
        MPI_Get_count(&status, MPI_BYTE, &seen);
        CHECK_EQUAL(seen, bytes);
    }
}

static void regions(void) {
    MPIX_Iov found[4];
    MPI_Count count, bytes;
    MPIX_Type_iov_len(mixed, -1, &count, &bytes);
    CHECK(count == 3 && bytes == SIZE);
    MPIX_Type_iov_len(mixed, SIZE - 1, &count, &bytes);
    CHECK(count == 2 && bytes == 18);
    MPIX_Type_iov(mixed, 1, found, 4, &count);
    CHECK(count == 2 && found[0].iov_base == (void *)16 && found[0].iov_len == 16);
    CHECK(found[1].iov_base == (void *)36 && found[1].iov_len == 8);
    MPIX_Type_iov(mixed, 3, found, 4, &count);
    CHECK_EQUAL(count, 0);
}

static void from_bottom_as_external32(void) {
    static long number = -2;
    long double real = 1.5;
    unsigned char packed[21];
    MPI_Aint addresses[2], bytes, position = 1;
    MPI_Datatype both;
    MPI_Get_address(&number, addresses), MPI_Get_address(&real, addresses + 1);
    MPI_Type_create_struct(2, INTS(1, 1), addresses, TYPES(MPI_LONG, MPI_LONG_DOUBLE), &both);
    MPI_Type_commit(&both);
    MPI_Pack_external_size("external32", 1, both, &bytes);
    CHECK_EQUAL(bytes, 20);
    MPI_Pack_external("external32", MPI_BOTTOM, 1, both, packed, sizeof packed, &position);
    CHECK(position == 21 && !memcmp(packed + 1, (unsigned char[20]){255, 255, 255, 254, 0x3f, 0xff, 0x80}, 20));
    number = real = 0, position = 1;
    MPI_Unpack_external("external32", packed, sizeof packed, &position, MPI_BOTTOM, 1, both);
    CHECK(number == -2 && real == 1.5);
    number = 1L << 40, position = 0;
    CHECK_CLASS(MPI_Pack_external("external32", MPI_BOTTOM, 1, both, packed, 21, &position), MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_Pack_external_size("other", 1, both, &bytes), MPI_ERR_UNSUPPORTED_DATAREP);
    MPI_Type_free(&both);
}

static void mistakes(void) {
    char memory[EXTENT] = {0}, packed[SIZE];
    MPI_Datatype uncommitted;
    MPI_Count done;
    int position = 1;
    CHECK_CLASS(MPI_Pack(memory, 1, mixed, packed, SIZE, &position, WORLD), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Unpack(packed, SIZE, &position, memory, 1, mixed, WORLD), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(position, 1);
    CHECK_CLASS(MPI_Pack(memory, 0, mixed, packed, 0, &position, WORLD), MPI_ERR_ARG);
    MPI_Type_contiguous(1, mixed, &uncommitted);
    CHECK_CLASS(MPI_Pack(memory, 1, uncommitted, packed, SIZE, &position, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPIX_Pack_range(memory, 1, mixed, SIZE + 1, packed, 1, MPIX_SPLIT_BYTES, &done), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Pack_range(memory, 1, mixed, 0, packed, 1, 2, &done), MPI_ERR_ARG);
    MPI_Type_free(&uncommitted);
}

int main(void) {
    start();
    return_errors();
    MPI_Type_create_struct(3, INTS(1, 1, 2), AINTS(0, 16, 36), TYPES(MPI_SHORT, MPI_LONG_DOUBLE, MPI_INT), &mixed);
    MPI_Type_commit(&mixed);
    CHECK_SHAPE(mixed, SIZE, 0, EXTENT);
    every_stretch(MPIX_SPLIT_BYTES);
    every_stretch(MPIX_SPLIT_ELEMENTS);
    elements();
    regions();
    from_bottom_as_external32();
    mistakes();
    MPI_Type_free(&mixed);
    return finish();
}
