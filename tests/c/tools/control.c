// ranks: 2
// prints: barrier
/* Control variables and categories, before MPI_Init. What is written steers the library: it explains a barrier. */
#include "tools.h"

static MPI_T_cvar_handle control(const char *name, MPI_Datatype expected) {
    MPI_T_cvar_handle handle;
    MPI_Datatype type;
    char cut[7];
    int index, count, length = sizeof cut;
    OK(MPI_T_cvar_get_index(name, &index));
    OK(MPI_T_cvar_get_info(index, cut, &length, NULL, &type, NULL, NULL, NULL, NULL, NULL));
    CHECK(type == expected && length == (int)strlen(name) + 1), CHECK_TEXT(cut, "TUTTI_");
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    CHECK(type == MPI_CHAR ? count > 1 : count == 1);
    return handle;
}

/* Each variable and event is in just one category. */
static void check_categories(void) {
    int categories, totals[3], counts[3], indices[256], seen[3][256] = {0};
    int (*list[3])(int, int, int *) = {MPI_T_category_get_cvars, MPI_T_category_get_pvars, MPI_T_category_get_events};
    MPI_T_category_get_num(&categories);
    MPI_T_cvar_get_num(&totals[0]), MPI_T_pvar_get_num(&totals[1]), MPI_T_event_get_num(&totals[2]);
    for (int category = 0; category < categories; category++) {
        OK(MPI_T_category_get_info(category, NULL, NULL, NULL, NULL, &counts[0], &counts[1], NULL));
        OK(MPI_T_category_get_num_events(category, &counts[2]));
        for (int kind = 0; kind < 3; kind++) {
            OK(list[kind](category, LENGTH(indices), indices));
            for (int i = 0; i < counts[kind]; i++) seen[kind][indices[i]]++;
        }
    }
    for (int kind = 0; kind < 3; kind++)
        for (int i = 0; i < totals[kind]; i++) CHECK_EQUAL(seen[kind][i], 1);
    CHECK_EQUAL(MPI_T_category_get_num_events(categories, counts), MPI_T_ERR_INVALID_INDEX);
}

int main(void) {
    int number, yes = 1;
    unsigned long long large = 1ULL << 40, seen;
    char text[4096];
    CHECK_EQUAL(MPI_T_cvar_get_num(&number), MPI_T_ERR_NOT_INITIALIZED);
    start_tools(), start_tools(), check_categories();
    OK(MPI_T_finalize());

    MPI_T_cvar_handle flag = control("TUTTI_COLL_EXPLAIN", MPI_INT), word = control("TUTTI_FC", MPI_CHAR), stale = word;
    MPI_T_cvar_handle integer = control("TUTTI_COLL_SHARED_AFTER", MPI_UNSIGNED_LONG_LONG);
    OK(MPI_T_cvar_write(flag, &yes));
    MPI_T_cvar_write(word, "flang"), MPI_T_cvar_read(word, text);
    CHECK_TEXT(text, "flang");
    MPI_T_cvar_write(integer, &large), MPI_T_cvar_read(integer, &seen), CHECK(seen == large);
    CHECK(!MPI_T_cvar_handle_free(&word) && word == MPI_T_CVAR_HANDLE_NULL);
    CHECK_EQUAL(MPI_T_cvar_read(stale, text), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQUAL(MPI_T_cvar_read(flag, NULL), MPI_T_ERR_INVALID);
    CHECK_EQUAL(MPI_T_cvar_get_index("TUTTI_NOTHING", &number), MPI_T_ERR_INVALID_NAME);
    OK(MPI_T_finalize());
    CHECK_EQUAL(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);

    start(), MPI_Barrier(WORLD);
    return finish();
}
