/* Info objects work at any time, and write no byte beyond the room that they are given. */
#include "../check.h"

static void check_reading(MPI_Info info) {
    char text[MPI_MAX_INFO_KEY + 1] = "********";
    int flag, room = 0;
    CHECK(!MPI_Info_get_string(info, "colour", &room, NULL, &flag) && flag && room == 7);
    room = 4;
    CHECK(!MPI_Info_get_string(info, "colour", &room, text, &flag) && room == 7 && !memcmp(text, "yel\0*", 5));
    CHECK(!MPI_Info_get(info, "colour", 4, text, &flag) && !memcmp(text, "yell\0*", 6));
    CHECK(!MPI_Info_get_string(info, "absent", &room, text, &flag) && !flag && room == 7);
    CHECK(!MPI_Info_get_valuelen(info, "colour", &room, &flag) && flag && room == 6);
    CHECK(!MPI_Info_get_nkeys(info, &room) && room == 2);
    CHECK(!MPI_Info_get_nthkey(info, 1, text) && !strcmp(text, "shape"));
}

static const char *value_of(MPI_Info info, const char *key) {
    static char value[MPI_MAX_INFO_VAL + 1];
    int flag;
    CHECK(!MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &flag) && flag);
    return value;
}

int main(int argc, char **argv) {
    char *arguments[] = {"solver", "-n", "3"}, too_long[2 * MPI_MAX_INFO_VAL] = {0};
    MPI_Info info, copy, environment = MPI_INFO_ENV;
    (void)argc;
    MPI_Info_create(&info);
    MPI_Info_set(info, "colour", "red");
    MPI_Info_set(info, "shape", "round");
    MPI_Info_set(info, "colour", "yellow");
    MPI_Info_dup(info, &copy);
    check_reading(info);

    start_at(MPI_THREAD_FUNNELED);
    return_errors();
    memset(too_long, 'x', sizeof too_long - 1);
    CHECK_CLASS(MPI_Info_set(info, too_long, "v"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, NULL, "v"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "k", too_long), MPI_ERR_INFO_VALUE);
    CHECK_CLASS(MPI_Info_get_nthkey(info, 2, too_long), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Info_delete(info, "colour"), MPI_SUCCESS);
    CHECK_CLASS(MPI_Info_delete(info, "colour"), MPI_ERR_INFO_NOKEY);
    CHECK_CLASS(MPI_Info_free(&environment), MPI_ERR_INFO);
    CHECK_TEXT(value_of(MPI_INFO_ENV, "command"), argv[0]);
    CHECK_TEXT(value_of(MPI_INFO_ENV, "thread_level"), "MPI_THREAD_FUNNELED");
    CHECK_EQUAL(atoi(value_of(MPI_INFO_ENV, "maxprocs")), size);
    finish();

    check_reading(copy);
    MPI_Info_create_env(LENGTH(arguments), arguments, &environment);
    CHECK_TEXT(value_of(environment, "command"), "solver");
    CHECK_TEXT(value_of(environment, "argv"), "-n 3");
    CHECK(!MPI_Info_free(&environment) && !MPI_Info_free(&copy) && !MPI_Info_free(&info) && info == MPI_INFO_NULL);
    return 0;
}
