/* A matrix tile as an object of the user's own, dense or of low rank, and the quickest way that a library has to move it. */
#include "bench.h"
#include <string.h>
#if __has_include(<mpix.h>)
#include <mpix.h>
#endif

typedef enum { BY_DATATYPE, BY_REGIONS, BY_PIECES } Way;

typedef struct {
    long side, rank; /* rank is 0 for a dense tile */
} Shape;

/* A dense tile is all in factor[0]. */
typedef struct {
    Shape shape;
    Way way;
    char *factor[2];
} Tile;

enum { SECOND_FACTOR = 4 << 20, TILE_SPAN = 8 << 20 };

static long factor_bytes(const Tile *tile, int which) {
    return 8 * tile->shape.side * (tile->shape.rank ? tile->shape.rank : which ? 0 : tile->shape.side);
}

#ifdef MPIX_INTERFACE_NULL
static int on_header(void *context, const void *tile, void *header, MPI_Count *bytes) {
    *(Shape *)header = ((const Tile *)tile)->shape, *bytes = sizeof(Shape);
    return MPI_SUCCESS;
}

static int on_prepare(void *context, void *tile, const void *header, MPI_Count header_bytes, MPI_Count bytes) {
    ((Tile *)tile)->shape = *(const Shape *)header;
    return MPI_SUCCESS;
}

static int on_datatype(void *context, void *object, void **buffer, MPI_Count *count, MPI_Datatype *type, int *temporary) {
    Tile *tile = object;
    *buffer = tile->factor[0], *count = factor_bytes(tile, 0) / 8, *type = MPI_DOUBLE;
    return tile->way == BY_DATATYPE ? MPI_SUCCESS : MPIX_DECLINE;
}

static int on_regions(void *context, void *object, MPIX_Iov regions[], MPI_Count room, MPI_Count *count) {
    Tile *tile = object;
    for (*count = 0; *count < 2; ++*count) regions[*count] = (MPIX_Iov){tile->factor[*count], factor_bytes(tile, *count)};
    return tile->way == BY_REGIONS ? MPI_SUCCESS : MPIX_DECLINE;
}

static int on_size(void *context, const void *tile, MPI_Count *bytes) {
    *bytes = factor_bytes(tile, 0);
    return MPI_SUCCESS;
}

static int on_pack(void *context, const void *tile, MPI_Count offset, void *piece, MPI_Count bytes) {
    memcpy(piece, ((const Tile *)tile)->factor[0] + offset, bytes);
    return MPI_SUCCESS;
}

static int on_unpack(void *context, void *tile, MPI_Count offset, const void *piece, MPI_Count bytes) {
    memcpy(((Tile *)tile)->factor[0] + offset, piece, bytes);
    return MPI_SUCCESS;
}

static void move_tile(Tile *tile, int sends) {
    static const MPIX_Interface_callbacks callbacks = {on_header, on_prepare, on_datatype, on_regions,
                                                       on_size,   on_pack,    on_unpack};
    static MPIX_Interface interface = MPIX_INTERFACE_NULL;
    if (interface == MPIX_INTERFACE_NULL) MPIX_Interface_create(&callbacks, NULL, &interface);
    if (sends) MPIX_Send_object(tile, interface, peer, 0, WORLD);
    else MPIX_Recv_object(tile, interface, peer, 0, WORLD, IGNORE);
}
#else
/* Packed whole and sent as bytes, through memory that is always there and large enough, so that nothing is probed. */
static void move_tile(Tile *tile, int sends) {
    static _Alignas(64) char packed[64 + TILE_SPAN];
    if (!sends) MPI_Recv(packed, sizeof packed, MPI_BYTE, peer, 0, WORLD, IGNORE), tile->shape = *(Shape *)packed;
    char *end = packed + 64;
    for (int which = 0; which < 2; end += factor_bytes(tile, which++))
        memcpy(sends ? end : tile->factor[which], sends ? tile->factor[which] : end, factor_bytes(tile, which));
    if (sends) *(Shape *)packed = tile->shape, MPI_Send(packed, end - packed, MPI_BYTE, peer, 0, WORLD);
}
#endif

/* One round trip of a tile, whose receiver does not know its shape. */
static void bounce_tile(Way way, Shape shape) {
    for (int from = 0; from < 2; from++) {
        Tile tile = {rank == from ? shape : (Shape){0}, way, {leg(from), leg(from) + SECOND_FACTOR}};
        move_tile(&tile, rank == from);
    }
    trips++;
}

static void tile_cases(long side, long low_rank) {
    CASE(TILE_SPAN, bounce(side * side, MPI_DOUBLE), "dense-tile/built-in");
    CASE(TILE_SPAN, bounce_tile(BY_DATATYPE, (Shape){side}), "dense-tile/by-datatype");
    CASE(TILE_SPAN, bounce_tile(BY_REGIONS, (Shape){side}), "dense-tile/by-regions");
    CASE(TILE_SPAN, bounce_tile(BY_PIECES, (Shape){side}), "dense-tile/by-pieces");
    CASE(TILE_SPAN, bounce_tile(BY_REGIONS, (Shape){side, low_rank}), "rank-32-tile/by-regions");
}
