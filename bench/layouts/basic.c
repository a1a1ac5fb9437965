/* One layout for each shape that datatypes commonly take. */
#include "layouts.h"
#include <stddef.h>
#include <string.h>

/* The current layout's sizes, which a real program would not know at compile time either. */
static int length, stride;
static Blocks blocks;

const Blocks *ragged_blocks(void) {
    blocks.count = vary(8192);
    for (int i = 0, at = 0; i < blocks.count; i++) {
        blocks.offsets[i] = at, blocks.lengths[i] = 1 + mix(seed + i) % 4;
        at += blocks.lengths[i] + 1 + mix(~i) % 5;
    }
    return &blocks;
}

static MPI_Datatype vector(int count, int block, int step, MPI_Datatype element) {
    MPI_Datatype type;
    MPI_Type_vector(count, block, step, element, &type);
    return type;
}

static void every_other_float_loop(const void *restrict from, void *restrict to) {
    const float *in = from;
    float *out = to;
    for (long i = 0; i < length; i++) out[i] = in[2 * i];
}

static Layout every_other_float(void) {
    length = vary(16384);
    return (Layout){"every-other-float", 1, vector(length, 1, 2, MPI_FLOAT), every_other_float_loop};
}

static void short_blocks_loop(const void *restrict from, void *restrict to) {
    const double *in = from;
    double *out = to;
    for (long i = 0; i < length; i++)
        for (int k = 0; k < 3; k++) *out++ = in[i * stride + k];
}

static Layout short_blocks(void) {
    length = vary(4096), stride = vary(8);
    return (Layout){"short-blocks", 1, vector(length, 3, stride, MPI_DOUBLE), short_blocks_loop};
}

static void tile_loop(const void *restrict from, void *restrict to) {
    const double *in = from;
    double *out = to;
    for (long i = 0; i < length; i++)
        for (long k = 0; k < length; k++) *out++ = in[i * 4096 + k];
}

static Layout tile(void) {
    length = vary(512);
    return (Layout){"tile-512", 1, vector(length, length, 4096, MPI_DOUBLE), tile_loop};
}

/* Two layers inside a cube's skin. */
static inline void face_loop(const double *restrict in, double *restrict out, long rows, long columns) {
    for (long z = 1; z < length - 1; z++)
        for (long y = 1; y <= rows; y++)
            for (long x = 1; x <= columns; x++) *out++ = in[(z * length + y) * length + x];
}

static void halo_y_loop(const void *restrict from, void *restrict to) { face_loop(from, to, 2, length - 2); }
static void halo_x_loop(const void *restrict from, void *restrict to) { face_loop(from, to, length - 2, 2); }

static MPI_Datatype face(int axis) {
    length = vary(66);
    int full[] = {length, length, length}, part[] = {length - 2, length - 2, length - 2}, corner[] = {1, 1, 1};
    MPI_Datatype type;
    part[axis] = 2;
    MPI_Type_create_subarray(3, full, part, corner, MPI_ORDER_C, MPI_DOUBLE, &type);
    return type;
}

static Layout halo_y(void) { return (Layout){"halo-y", 1, face(1), halo_y_loop}; }
static Layout halo_x(void) { return (Layout){"halo-x", 1, face(2), halo_x_loop}; }

static void transpose_loop(const void *restrict from, void *restrict to) {
    const double *in = from;
    double *out = to;
    for (long column = 0; column < length; column++)
        for (long row = 0; row < length; row++) *out++ = in[row * length + column];
}

static Layout transpose(void) {
    length = vary(256);
    return (Layout){"transpose", length, spaced(vector(length, 1, length, MPI_DOUBLE), 8), transpose_loop};
}

typedef struct {
    double x[3], scratch[3];
    int id;
    char kind;
    float charge;
} Particle;

static void particles_loop(const void *restrict from, void *restrict to) {
    const Particle *in = from;
    char *out = to;
    for (long i = 0; i < length; i++, out += 33) {
        memcpy(out, in[i].x, 24), memcpy(out + 24, &in[i].id, 4);
        out[28] = in[i].kind, memcpy(out + 29, &in[i].charge, 4);
    }
}

static Layout particles(void) {
    MPI_Aint places[] = {0, offsetof(Particle, id), offsetof(Particle, kind), offsetof(Particle, charge)};
    MPI_Datatype fields[] = {MPI_DOUBLE, MPI_INT, MPI_CHAR, MPI_FLOAT}, type;
    MPI_Type_create_struct(4, (int[]){3, 1, 1, 1}, places, fields, &type);
    length = vary(4096);
    return (Layout){"particles", length, spaced(type, sizeof(Particle)), particles_loop};
}

static void mesh_gather_loop(const void *restrict from, void *restrict to) {
    const float *in = from;
    float *out = to;
    for (int i = 0; i < blocks.count; i++) out[i] = in[blocks.offsets[i]];
}

static Layout mesh_gather(void) {
    MPI_Datatype type;
    ragged_blocks();
    MPI_Type_create_indexed_block(blocks.count, 1, blocks.offsets, MPI_FLOAT, &type);
    return (Layout){"mesh-gather", 1, type, mesh_gather_loop};
}

static void ragged_loop(const void *restrict from, void *restrict to) {
    const double *in = from;
    double *out = to;
    for (int i = 0; i < blocks.count; i++)
        for (int k = 0; k < blocks.lengths[i]; k++) *out++ = in[blocks.offsets[i] + k];
}

static Layout ragged(void) {
    MPI_Datatype type;
    ragged_blocks();
    MPI_Type_indexed(blocks.count, blocks.lengths, blocks.offsets, MPI_DOUBLE, &type);
    return (Layout){"ragged", 1, type, ragged_loop};
}

MakeLayout *const basic_layouts[] = {every_other_float, short_blocks, tile,        halo_y, halo_x,
                                     transpose,         particles,    mesh_gather, ragged, NULL};
