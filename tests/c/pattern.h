/* Bytes with no short period, so that missing and misplaced ones both show, and signals that bypass MPI. */
#include "check.h"

static inline unsigned char pattern(size_t index, int salt) {
    return ((index + 1 + ((size_t)salt << 40)) * 0x9e3779b97f4a7c15u >> 56) | 1;
}

static inline void fill(void *start, size_t bytes, int salt) {
    for (size_t i = 0; i < bytes; i++) ((unsigned char *)start)[i] = pattern(i, salt);
}

static inline void check_filled(const void *start, size_t bytes, int salt) {
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)start)[i] != pattern(i, salt)) FAIL("byte %zu of %zu is wrong", i, bytes);
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type) {
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline void raise_flag(const char *name) { fclose(fopen(name, "w")); }

static inline void await_flag(const char *name) {
    while (access(name, F_OK)) usleep(1000);
}
