/* Solves Poisson's equation on the unit square by conjugate gradients, and checks the answer.
 *
 *   mpiexec -n 4 ./halo [POINTS]
 *
 * The grid of POINTS x POINTS unknowns is cut into one tile for each rank. To apply the five-point stencil, a rank
 * needs a halo: the row or column just beyond each edge of its tile. Columns are strided in memory, so they travel
 * as a derived datatype, and the inside of the tile is computed while the halo is on its way.
 *
 * The right-hand side is made from a cubic in x and y, on which the stencil is exact. So the computed solution
 * must equal that cubic up to rounding, on any number of ranks.
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define RESIDUAL_REDUCTION 1e-12
#define ALLOWED_ERROR 1e-8

/* A field on a tile has rows 1 to `rows` and columns 1 to `columns`, with the halo around them.
 * At the edge of the square the halo stays zero, which is the boundary condition. */
typedef struct {
    MPI_Comm grid;
    int rows, columns, rows_before, columns_before;
    int up, down, left, right;
    MPI_Datatype row, column;
} Tile;

#define AT(field, i, j) (field)[(size_t)(i) * (tile->columns + 2) + (j)]
#define FOR_EACH_POINT(i, j) \
    for (int i = 1; i <= tile->rows; i++) \
        for (int j = 1; j <= tile->columns; j++)

static double exact(double x, double y) { return x * (1 - x * x) * y * (1 - y); }
static double minus_laplacian_of_exact(double x, double y) { return 6 * x * y * (1 - y) + 2 * x * (1 - x * x); }

static int points_before(int part, int parts, int points) { return (long long)points * part / parts; }

static Tile make_tile(int points, const int parts[2]) {
    Tile tile;
    int rank, place[2];
    MPI_Cart_create(MPI_COMM_WORLD, 2, parts, (int[]){0, 0}, 1, &tile.grid);
    MPI_Comm_rank(tile.grid, &rank);
    MPI_Cart_coords(tile.grid, rank, 2, place);
    MPI_Cart_shift(tile.grid, 0, 1, &tile.up, &tile.down);
    MPI_Cart_shift(tile.grid, 1, 1, &tile.left, &tile.right);

    tile.rows_before = points_before(place[0], parts[0], points);
    tile.rows = points_before(place[0] + 1, parts[0], points) - tile.rows_before;
    tile.columns_before = points_before(place[1], parts[1], points);
    tile.columns = points_before(place[1] + 1, parts[1], points) - tile.columns_before;

    MPI_Type_contiguous(tile.columns, MPI_DOUBLE, &tile.row);
    MPI_Type_vector(tile.rows, 1, tile.columns + 2, MPI_DOUBLE, &tile.column);
    MPI_Type_commit(&tile.row);
    MPI_Type_commit(&tile.column);
    return tile;
}

static double *new_field(const Tile *tile) {
    double *field = calloc((size_t)(tile->rows + 2) * (tile->columns + 2), sizeof *field);
    if (!field) {
        fprintf(stderr, "out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return field;
}

static void start_halo_exchange(const Tile *tile, double *u, MPI_Request requests[8]) {
    MPI_Irecv(&AT(u, 0, 1), 1, tile->row, tile->up, 0, tile->grid, requests++);
    MPI_Irecv(&AT(u, tile->rows + 1, 1), 1, tile->row, tile->down, 0, tile->grid, requests++);
    MPI_Irecv(&AT(u, 1, 0), 1, tile->column, tile->left, 0, tile->grid, requests++);
    MPI_Irecv(&AT(u, 1, tile->columns + 1), 1, tile->column, tile->right, 0, tile->grid, requests++);
    MPI_Isend(&AT(u, 1, 1), 1, tile->row, tile->up, 0, tile->grid, requests++);
    MPI_Isend(&AT(u, tile->rows, 1), 1, tile->row, tile->down, 0, tile->grid, requests++);
    MPI_Isend(&AT(u, 1, 1), 1, tile->column, tile->left, 0, tile->grid, requests++);
    MPI_Isend(&AT(u, 1, tile->columns), 1, tile->column, tile->right, 0, tile->grid, requests++);
}

static void stencil(const Tile *tile, const double *u, double *result, int top, int bottom, int first, int last) {
    for (int i = top; i <= bottom; i++)
        for (int j = first; j <= last; j++)
            AT(result, i, j) = 4 * AT(u, i, j) - AT(u, i - 1, j) - AT(u, i + 1, j) - AT(u, i, j - 1) - AT(u, i, j + 1);
}

static void multiply(const Tile *tile, double *u, double *result) {
    MPI_Request requests[8];
    MPI_Status statuses[8];
    int rows = tile->rows, columns = tile->columns;
    start_halo_exchange(tile, u, requests);
    stencil(tile, u, result, 2, rows - 1, 2, columns - 1);
    MPI_Waitall(8, requests, statuses);
    stencil(tile, u, result, 1, 1, 1, columns);
    stencil(tile, u, result, rows, rows, 1, columns);
    stencil(tile, u, result, 1, rows, 1, 1);
    stencil(tile, u, result, 1, rows, columns, columns);
}

static double dot(const Tile *tile, const double *u, const double *v) {
    double sum = 0;
    FOR_EACH_POINT(i, j) sum += AT(u, i, j) * AT(v, i, j);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, tile->grid);
    return sum;
}

/* Starts from a zero `solution`, with the right-hand side as the `residual`. Returns the number of steps. */
static long solve(const Tile *tile, double *solution, double *residual, long step_limit) {
    double *direction = new_field(tile), *product = new_field(tile);
    double norm = dot(tile, residual, residual), goal = norm * RESIDUAL_REDUCTION * RESIDUAL_REDUCTION, carried = 0;
    long steps = 0;
    for (; norm > goal && steps < step_limit; steps++) {
        FOR_EACH_POINT(i, j) AT(direction, i, j) = AT(residual, i, j) + carried * AT(direction, i, j);
        multiply(tile, direction, product);
        double length = norm / dot(tile, direction, product), previous_norm = norm;
        FOR_EACH_POINT(i, j) {
            AT(solution, i, j) += length * AT(direction, i, j);
            AT(residual, i, j) -= length * AT(product, i, j);
        }
        norm = dot(tile, residual, residual);
        carried = norm / previous_norm;
    }
    free(direction);
    free(product);
    return steps;
}

int main(int argc, char **argv) {
    int rank, ranks, parts[2] = {0, 0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, parts);
    int points = argc > 1 ? atoi(argv[1]) : 256;
    if (points < parts[0]) {
        if (rank == 0) fprintf(stderr, "usage: halo [POINTS], with at least %d points on %d ranks\n", parts[0], ranks);
        MPI_Finalize();
        return 2;
    }

    Tile own_tile = make_tile(points, parts), *tile = &own_tile;
    double spacing = 1 / (points + 1.0), *solution = new_field(tile), *residual = new_field(tile);
    FOR_EACH_POINT(i, j) {
        double x = (tile->rows_before + i) * spacing, y = (tile->columns_before + j) * spacing;
        AT(residual, i, j) = spacing * spacing * minus_laplacian_of_exact(x, y);
    }

    double began = MPI_Wtime();
    long steps = solve(tile, solution, residual, 20L * points);
    double seconds = MPI_Wtime() - began, error = 0;

    FOR_EACH_POINT(i, j) {
        double x = (tile->rows_before + i) * spacing, y = (tile->columns_before + j) * spacing;
        error = fmax(error, isfinite(AT(solution, i, j)) ? fabs(AT(solution, i, j) - exact(x, y)) : INFINITY);
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, tile->grid);
    if (rank == 0)
        printf("%d x %d points on %d x %d ranks: %ld steps in %.3f s, largest error %.1e: %s\n", points, points,
               parts[0], parts[1], steps, seconds, error, error < ALLOWED_ERROR ? "correct" : "WRONG");

    free(solution);
    free(residual);
    MPI_Type_free(&tile->row);
    MPI_Type_free(&tile->column);
    MPI_Comm_free(&tile->grid);
    MPI_Finalize();
    return error < ALLOWED_ERROR ? 0 : 1;
}
