/* What the datatype tests share. */
#include "check.h"
#include <mpix.h>
#include <stddef.h>

#define INTS(...) ((int[]){__VA_ARGS__})
#define AINTS(...) ((MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((MPI_Count[]){__VA_ARGS__})
#define TYPES(...) ((MPI_Datatype[]){__VA_ARGS__})

#define CHECK_SHAPE(type, bytes, lower, extent) \
    do { \
        MPI_Count bytes_, lower_, extent_; \
        MPI_Type_size_c(type, &bytes_); \
        MPI_Type_get_extent_c(type, &lower_, &extent_); \
        CHECK_EQUAL(bytes_, bytes); \
        CHECK_EQUAL(lower_, lower); \
        CHECK_EQUAL(extent_, extent); \
    } while (0)

static inline unsigned char pattern(size_t at) { return (unsigned char)(at * 0x9e3779b97f4a7c15u >> 56); }

static inline unsigned char *patterned(size_t bytes) {
    unsigned char *memory = malloc(bytes);
    for (size_t at = 0; at < bytes; at++) memory[at] = pattern(at);
    return memory;
}
