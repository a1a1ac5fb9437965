// ranks: singleton 3
/* Attributes, hints and shared memory; and windows that come and go leave no memory behind. */
#include "windows.h"

static void *attribute(MPI_Win win, int key) {
    void *value;
    int is_set;
    MPI_Win_get_attr(win, key, &value, &is_set);
    CHECK(is_set);
    return value;
}

static void check_hint(MPI_Win win, const char *key, const char *expected) {
    char value[64] = "";
    int length = sizeof value, is_set;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &length, value, &is_set);
    CHECK_TEXT(value, expected);
    MPI_Info_free(&info);
}

static void describe(Kind kind) {
    int flavors[] = {MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,  MPI_WIN_FLAVOR_CREATE,
                     MPI_WIN_FLAVOR_CREATE,   MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_DYNAMIC};
    Window window = open_window(kind, 3);
    MPI_Info info;
    CHECK(attribute(window.win, MPI_WIN_BASE) == (is_dynamic(kind) ? MPI_BOTTOM : window.own));
    CHECK_EQUAL(*(MPI_Aint *)attribute(window.win, MPI_WIN_SIZE), is_dynamic(kind) ? 0 : 3 * sizeof(long));
    CHECK_EQUAL(*(int *)attribute(window.win, MPI_WIN_DISP_UNIT), is_dynamic(kind) ? 1 : sizeof(long));
    CHECK_EQUAL(*(int *)attribute(window.win, MPI_WIN_CREATE_FLAVOR), flavors[kind]);
    CHECK_EQUAL(*(int *)attribute(window.win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "TRUE"), MPI_Info_set(info, "accumulate_ordering", "sideways");
    MPI_Info_set(info, "unknown", "1");
    MPI_Win_set_info(window.win, info);
    check_hint(window.win, "no_locks", "true");
    check_hint(window.win, "accumulate_ordering", "rar,raw,war,waw");
    check_hint(window.win, "unknown", "");
    MPI_Info_free(&info);
    close_window(window);
}

/* Rank r has r bytes. */
static void share(const char *noncontiguous) {
    char *own, *base, *end = NULL;
    MPI_Aint bytes;
    MPI_Info info;
    MPI_Win win;
    int unit;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", noncontiguous);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    MPI_Win_allocate_shared(rank, 1 + rank, info, WORLD, &own, &win);
    check_hint(win, "alloc_shared_noncontig", noncontiguous);
    if (rank > 0) memset(own, rank, rank);
    MPI_Win_fence(0, win);
    for (int other = 0; other < size; other++, end = base + bytes) {
        MPI_Win_shared_query(win, other, &bytes, &unit, &base);
        CHECK(bytes == other && unit == 1 + other && (other == 0 || base[other - 1] == other));
        if (*noncontiguous == 'f' && other > 0) CHECK(base == end);
        if (*noncontiguous == 't') CHECK_EQUAL(base == NULL, bytes == 0);
    }
    if (*noncontiguous == 't' || rank == 0) CHECK_EQUAL((uintptr_t)own % 65536, 0);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &base);
    CHECK_EQUAL(bytes, size > 1);
    MPI_Win_free(&win), MPI_Info_free(&info);
}

static long mapped_pages(void) {
    long pages = 0;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(fscanf(sizes, "%ld", &pages) == 1);
    fclose(sizes);
    return pages;
}

static void come_and_go(int rounds) {
    for (int round = 0; round < rounds; round++) {
        Window window = open_window(round % 2 ? ALLOCATED : DYNAMIC_PRIVATE, 20000);
        for (int fences = 0; fences < 8; fences++) MPI_Win_fence(0, window.win);
        close_window(window);
    }
}

int main(void) {
    start();
    FOR_EACH_KIND(kind) describe(kind);
    share("false"), share("true");
    come_and_go(20);
    long before = mapped_pages();
    come_and_go(400);
    CHECK((mapped_pages() - before) * getpagesize() < 32 << 20);
    return finish();
}
