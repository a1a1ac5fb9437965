/* Codes keep their message, and users add and remove their own. */
// ranks: singleton
#include "../check.h"

static const char *text_of(int code) {
    static char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK(!MPI_Error_string(code, text, &length) && length == (int)strlen(text));
    return text;
}

static int last_used(void) {
    int *value, flag;
    CHECK(!MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &value, &flag) && flag);
    return *value;
}

int main(void) {
    int class, code, other;
    CHECK(*text_of(MPI_SUCCESS) && strstr(text_of(MPI_ERR_TRUNCATE), "truncated") && *text_of(MPI_T_ERR_MEMORY));
    start();
    return_errors();
    code = MPI_Comm_rank(WORLD, NULL);
    other = MPI_Comm_size(MPI_COMM_NULL, &size);
    CHECK(code <= MPI_ERR_LASTCODE && strstr(text_of(code), "MPI_Comm_rank: rank: the pointer is NULL"));
    CHECK(strstr(text_of(other), "MPI_Comm_size: comm: MPI_COMM_NULL"));
    CHECK_CLASS(MPI_Error_class(-5, &class), MPI_ERR_ARG);

    CHECK_EQUAL(last_used(), MPI_ERR_LASTCODE);
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_code(MPI_ERR_IO, &other);
    CHECK(class > MPI_ERR_LASTCODE && last_used() >= class);
    CHECK_CLASS(code, class);
    CHECK_CLASS(other, MPI_ERR_IO);
    CHECK_CLASS(MPI_Add_error_code(code, &other), MPI_ERR_ARG);
    CHECK_TEXT(text_of(code), "");
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "second");
    CHECK_TEXT(text_of(code), "second");
    CHECK_CLASS(MPI_Add_error_string(MPI_ERR_IO, "mine"), MPI_ERR_ARG);

    CHECK(MPI_Remove_error_class(class) && MPI_Remove_error_code(code) && MPI_Remove_error_class(other));
    CHECK(!MPI_Remove_error_string(code) && MPI_Remove_error_string(code));
    CHECK(!MPI_Remove_error_code(code) && !MPI_Remove_error_class(class) && !MPI_Remove_error_code(other));
    CHECK_CLASS(MPI_Error_class(code, &class), MPI_ERR_ARG);
    CHECK_EQUAL(last_used(), MPI_ERR_LASTCODE);
    return finish();
}
