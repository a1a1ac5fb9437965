/* Layouts of the kinds that real codes exchange. */
#include "layouts.h"
#include <complex.h>

/* The current layout's sizes and list, which a real program would not know at compile time either. */
static long nx, ny, nz, nt;
static int chosen[20000], chosen_count;

/* About one in `odds` of the first `total` indices, in order. */
static void choose(int total, int odds) {
    chosen_count = 0;
    for (int i = 0; i < total && chosen_count < 20000; i++)
        if (mix(seed * 1000003L + i) % odds == 0) chosen[chosen_count++] = i;
}

/* One of each of `parts`, at `places`; frees the parts. */
static MPI_Datatype joined(int count, MPI_Datatype *parts, const MPI_Aint *places) {
    MPI_Datatype type;
    MPI_Type_create_struct(count, (int[]){1, 1, 1, 1, 1, 1, 1, 1}, places, parts, &type);
    for (int i = 0; i < count; i++) MPI_Type_free(parts + i);
    return type;
}

/* `width` elements for each chosen index. */
static MPI_Datatype gathered(int width, MPI_Datatype element) {
    MPI_Datatype item, type;
    MPI_Type_contiguous(width, element, &item);
    MPI_Type_create_indexed_block(chosen_count, 1, chosen, item, &type), MPI_Type_free(&item);
    return type;
}

/* Lattice QCD: colour vectors on the y face of a four-dimensional lattice whose even sites come first. */
typedef struct {
    float complex colour[3];
} Vector;

static void qcd_face_loop(const void *restrict from, void *restrict to) {
    const Vector *in = from;
    Vector *out = to;
    for (long parity = 0; parity < 2; parity++)
        for (long plane = 0; plane < nz * nt; plane++)
            for (long x = 0; x < nx / 2; x++) *out++ = in[(parity * nz * nt + plane) * ny * (nx / 2) + x];
}

static Layout qcd_face(void) {
    MPI_Datatype site, half, type;
    nx = 2 * vary(8), ny = vary(16), nz = vary(16), nt = vary(32);
    MPI_Type_contiguous(3, MPI_C_FLOAT_COMPLEX, &site);
    MPI_Type_vector(nz * nt, nx / 2, ny * (nx / 2), site, &half);
    MPI_Type_create_hvector(2, 1, nz * nt * ny * (nx / 2) * sizeof(Vector), half, &type);
    MPI_Type_free(&site), MPI_Type_free(&half);
    return (Layout){"qcd-face", 1, type, qcd_face_loop};
}

/* Molecular dynamics: the atoms near a boundary, from arrays of position, velocity, charge, tag and kind. */
static void md_atoms_loop(const void *restrict from, void *restrict to) {
    const double *position = from, *velocity = position + 3 * nx, *charge = velocity + 3 * nx;
    const int *tag = (const int *)(charge + nx), *kind = tag + nx;
    double *out = to;
    for (int i = 0; i < chosen_count; i++)
        for (int k = 0; k < 3; k++) *out++ = position[3 * chosen[i] + k];
    for (int i = 0; i < chosen_count; i++)
        for (int k = 0; k < 3; k++) *out++ = velocity[3 * chosen[i] + k];
    for (int i = 0; i < chosen_count; i++) *out++ = charge[chosen[i]];
    int *whole = (int *)out;
    for (int i = 0; i < chosen_count; i++) *whole++ = tag[chosen[i]];
    for (int i = 0; i < chosen_count; i++) *whole++ = kind[chosen[i]];
}

static Layout md_atoms(void) {
    nx = vary(16000), choose(nx, 5);
    MPI_Datatype parts[] = {gathered(3, MPI_DOUBLE), gathered(3, MPI_DOUBLE), gathered(1, MPI_DOUBLE),
                            gathered(1, MPI_INT), gathered(1, MPI_INT)};
    return (Layout){"md-atoms", 1, joined(5, parts, (MPI_Aint[]){0, 24 * nx, 48 * nx, 56 * nx, 60 * nx}), md_atoms_loop};
}

/* Weather: the western halo, three cells wide, of four fields with levels and two without. */
enum { HALO = 3, DEEP_FIELDS = 4, FIELDS = 6 };

static void weather_halo_loop(const void *restrict from, void *restrict to) {
    const float *in = from;
    float *out = to;
    for (int field = 0; field < FIELDS; field++) {
        long levels = field < DEEP_FIELDS ? nz : 1;
        for (long y = HALO; y < ny - HALO; y++)
            for (long z = 0; z < levels; z++)
                for (long x = HALO; x < 2 * HALO; x++) *out++ = in[(y * levels + z) * nx + x];
        in += nx * ny * levels;
    }
}

static Layout weather_halo(void) {
    MPI_Datatype parts[FIELDS];
    MPI_Aint places[FIELDS], at = 0;
    nx = vary(46), ny = vary(46), nz = vary(35);
    for (int field = 0; field < FIELDS; field++) {
        int levels = field < DEEP_FIELDS ? nz : 1;
        MPI_Type_create_subarray(3, (int[]){nx, levels, ny}, (int[]){HALO, levels, ny - 2 * HALO},
                                 (int[]){HALO, 0, HALO}, MPI_ORDER_FORTRAN, MPI_FLOAT, parts + field);
        places[field] = at, at += nx * ny * levels * sizeof(float);
    }
    return (Layout){"weather-halo", 1, joined(FIELDS, parts, places), weather_halo_loop};
}

/* A parallel FFT: one peer's quarter of the columns of a slab of rows, transposed. */
static void fft_transpose_loop(const void *restrict from, void *restrict to) {
    const double complex *in = from;
    double complex *out = to;
    for (long column = 0; column < nx; column++)
        for (long row = 0; row < nx; row++) *out++ = in[row * 4 * nx + column];
}

static Layout fft_transpose(void) {
    MPI_Datatype column;
    nx = vary(192);
    MPI_Type_vector(nx, 1, 4 * nx, MPI_C_DOUBLE_COMPLEX, &column);
    return (Layout){"fft-transpose", nx, spaced(column, sizeof(double complex)), fft_transpose_loop};
}

/* Fluid dynamics: the five unknowns of each cell on the x face of a grid, without its ghost cells. */
static void fluid_face_loop(const void *restrict from, void *restrict to) {
    const double *in = from;
    double *out = to;
    for (long z = 0; z < nz; z++)
        for (long y = 2; y < ny - 2; y++)
            for (int k = 0; k < 5; k++) *out++ = in[((z * ny + y) * nx + 2) * 5 + k];
}

static Layout fluid_face(void) {
    MPI_Datatype type;
    nx = vary(36), ny = vary(36), nz = vary(64);
    MPI_Type_create_subarray(4, (int[]){5, nx, ny, nz}, (int[]){5, 1, ny - 4, nz}, (int[]){0, 2, 2, 0},
                             MPI_ORDER_FORTRAN, MPI_DOUBLE, &type);
    return (Layout){"fluid-face", 1, type, fluid_face_loop};
}

/* Seismic waves: the accelerations at the boundary nodes of an unstructured mesh, which are in no order. */
static void seismic_nodes_loop(const void *restrict from, void *restrict to) {
    const float *in = from;
    float *out = to;
    for (int i = 0; i < chosen_count; i++)
        for (int k = 0; k < 3; k++) *out++ = in[3 * chosen[i] + k];
}

static Layout seismic_nodes(void) {
    choose(vary(100000), 12);
    for (int i = chosen_count - 1; i > 0; i--) {
        int other = mix(~i) % (i + 1), kept = chosen[i];
        chosen[i] = chosen[other], chosen[other] = kept;
    }
    return (Layout){"seismic-nodes", 1, gathered(3, MPI_FLOAT), seismic_nodes_loop};
}

MakeLayout *const application_layouts[] = {qcd_face,   md_atoms,      weather_halo, fft_transpose,
                                           fluid_face, seismic_nodes, NULL};
