// suites: datatypes
/* Packing, unpacking and sending layouts that applications use. */
#include "../bench.h"
#include <stddef.h>

static void layout(const char *name, int count, MPI_Datatype type) {
    MPI_Aint low, extent;
    MPI_Datatype whole;
    int room, at;
    MPI_Type_commit(&type), MPI_Pack_size(count, type, WORLD, &room);
    MPI_Type_contiguous(count, type, &whole), MPI_Type_get_true_extent(whole, &low, &extent), MPI_Type_free(&whole);
    CASE(low + extent, at = 0; MPI_Pack(a, count, type, b, room, &at, WORLD), "pack/%s", name);
    CASE(low + extent, at = 0; MPI_Unpack(b, room, &at, a, count, type, WORLD), "unpack/%s", name);
    CASE(low + extent, bounce(count, type), "send/%s", name);
    MPI_Type_free(&type);
}

static void datatypes(void) {
    MPI_Datatype t, u;
    MPI_Type_vector(vary(16384), 1, 2, MPI_FLOAT, &t), layout("every-other-float", 1, t);
    MPI_Type_vector(vary(4096), 3, vary(8), MPI_DOUBLE, &t), layout("short-blocks", 1, t);
    int tile = vary(512);
    MPI_Type_vector(tile, tile, 4096, MPI_DOUBLE, &t), layout("tile-512", 1, t);
    int edge = vary(66), full[] = {edge, edge, edge}, corner[] = {1, 1, 1};
    for (int axis = 1; axis < 3; axis++) {
        int face[] = {edge - 2, edge - 2, edge - 2};
        face[axis] = 2;
        MPI_Type_create_subarray(3, full, face, corner, MPI_ORDER_C, MPI_DOUBLE, &t);
        layout(axis == 1 ? "halo-y" : "halo-x", 1, t);
    }
    int n = vary(256);
    MPI_Type_vector(n, 1, n, MPI_DOUBLE, &u), MPI_Type_create_resized(u, 0, 8, &t), MPI_Type_free(&u);
    layout("transpose", n, t);
    struct particle {
        double x[3], scratch[3];
        int id;
        char kind;
        float charge;
    };
    MPI_Type_create_struct(4, (int[]){3, 1, 1, 1},
                           (MPI_Aint[]){0, offsetof(struct particle, id), offsetof(struct particle, kind),
                                        offsetof(struct particle, charge)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT, MPI_CHAR, MPI_FLOAT}, &u);
    MPI_Type_create_resized(u, 0, sizeof(struct particle), &t), MPI_Type_free(&u);
    layout("particles", vary(4096), t);
    static int lengths[12000], offsets[12000];
    n = vary(8192);
    for (int i = 0, at = 0; i < n; i++)
        offsets[i] = at, lengths[i] = 1 + mix(seed + i) % 4, at += lengths[i] + 1 + mix(~i) % 5;
    MPI_Type_create_indexed_block(n, 1, offsets, MPI_FLOAT, &t), layout("mesh-gather", 1, t);
    MPI_Type_indexed(n, lengths, offsets, MPI_DOUBLE, &t), layout("ragged", 1, t);
    CASE(5600, MPI_Type_vector(100, 2, 7, MPI_DOUBLE, &t); MPI_Type_commit(&t); bounce(1, t);
         MPI_Type_free(&t), "commit-send-free/vector");
    CASE(n * 72, MPI_Type_indexed(n, lengths, offsets, MPI_DOUBLE, &t); MPI_Type_commit(&t); bounce(1, t);
         MPI_Type_free(&t), "commit-send-free/ragged");
}

GROUP(datatypes, .name = "datatypes", .ranks = 2)
