// suites: fortran
/* The same calls from Fortran and from C, which shows what the Fortran bindings cost. */
#include "../bench.h"

/* fortran.f90 */
void bounce_in_fortran(char *out, char *back, int bytes, int rank);
void sum_in_fortran(char *from, char *to, int count);

static void fortran(void) {
    for (long bytes = 8; bytes <= 32 << 10; bytes *= 64) {
        int n = vary(bytes), doubles = (n + 7) / 8;
        CASE(n, (bounce_in_fortran(leg(0), leg(1), n, rank), trips++), "roundtrip/%ld", bytes);
        CASE(n, bounce(n, MPI_BYTE), "roundtrip/%ld-from-c", bytes);
        CASE(8 * doubles, sum_in_fortran(a, b, doubles), "allreduce/%ld", bytes);
        CASE(8 * doubles, MPI_Allreduce(a, b, doubles, MPI_DOUBLE, MPI_SUM, WORLD), "allreduce/%ld-from-c", bytes);
    }
}

GROUP(fortran, .name = "fortran", .ranks = 2)
