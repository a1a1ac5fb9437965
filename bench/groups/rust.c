// suites: rust
/* The cases of ../rust, from C, which shows what the Rust API costs. Their sizes do not move with the seed. */
#include "../tiles.h"

static void rust(void) {
    for (long bytes = 8; bytes <= 32 << 10; bytes *= 64) {
        int n = bytes, doubles = n / 8;
        CASE(n, bounce(n, MPI_BYTE), "roundtrip/%ld", bytes);
        CASE(n * WINDOW, stream(0, WINDOW, n, 0, WORLD); trips++, "window64/%ld", bytes);
        CASE(8 * doubles, MPI_Allreduce(a, b, doubles, MPI_DOUBLE, MPI_MAX, WORLD);
             MPI_Allreduce(b, a, doubles, MPI_DOUBLE, MPI_MIN, WORLD), "allreduce-twice/%ld", bytes);
    }
    tile_cases(512, 32);
}

GROUP(rust, .name = "rust", .ranks = 2)
