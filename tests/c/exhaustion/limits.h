/* Lowering this process's limits, and checking that a refusal says what to do. */
#include "check.h"
#include <sys/mman.h>
#include <sys/resource.h>

enum { MIB = 1 << 20 };

static inline void set_limit(int resource, rlim_t soft) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = soft < limit.rlim_max ? soft : limit.rlim_max;
    CHECK(setrlimit(resource, &limit) == 0);
}

/* From now on the process can map only so much more. */
static inline void leave_memory(long bytes) {
    long pages;
    set_limit(RLIMIT_AS, RLIM_INFINITY);
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(fscanf(sizes, "%ld", &pages) == 1);
    fclose(sizes);
    set_limit(RLIMIT_AS, pages * getpagesize() + bytes);
}

/* Zeros that take no memory until they are written. */
static inline void *zeros(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

#define CHECK_REFUSAL(call, class, cure) \
    do { \
        char text_[MPI_MAX_ERROR_STRING]; \
        int refusal_ = (call), length_, seen_; \
        MPI_Error_string(refusal_, text_, &length_), MPI_Error_class(refusal_, &seen_); \
        if (seen_ != (class) || !strstr(text_, cure)) \
            FAIL("%s gave \"%s\", not %s with \"%s\"", #call, text_, #class, cure); \
    } while (0)

#define CHECK_NO_MEMORY(call) CHECK_REFUSAL(call, MPI_ERR_NO_MEM, "ulimit -v")

/* After a refusal the library must still work. */
static inline void check_still_works(void) {
    int sum = 1;
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD), MPI_SUCCESS);
    CHECK_EQUAL(sum, size);
}
