/* Attributes, their callbacks, and the life of a key. */
#include "../check.h"

static int copies, deletions, refusal;

static int add_one(MPI_Comm comm, int key, void *state, void *value, void *copy, int *is_copied) {
    (void)key;
    CHECK(comm == WORLD && state == &copies);
    *(char **)copy = (char *)value + 1;
    *is_copied = 1;
    return copies++, refusal;
}

static int count_deletion(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return deletions++, refusal;
}

static void *value_of(MPI_Comm comm, int key) {
    void *value;
    int flag;
    CHECK(!MPI_Comm_get_attr(comm, key, &value, &flag));
    return flag ? value : NULL;
}

static void check_callbacks(void) {
    static char text[] = "ab";
    MPI_Comm copy, failed;
    int key, number, shared, private;
    MPI_Comm_create_keyval(add_one, count_deletion, &key, &copies);
    MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, &shared, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &private, NULL);
    MPI_Comm_set_attr(WORLD, key, text);
    MPI_Attr_put(WORLD, shared, text);
    MPI_Comm_set_attr(WORLD, private, text);
    MPI_Comm_dup(WORLD, &copy);
    CHECK(value_of(copy, key) == text + 1 && value_of(copy, shared) == text && !value_of(copy, private));

    refusal = MPI_ERR_IO;
    CHECK(MPI_Comm_dup(WORLD, &failed) == MPI_ERR_IO && failed == MPI_COMM_NULL);
    CHECK(MPI_Comm_free(&copy) == MPI_ERR_IO && value_of(copy, key) == text + 1);
    refusal = deletions = 0;

    /* A freed key lives until its last attribute goes. */
    number = key;
    CHECK(!MPI_Comm_free_keyval(&key) && key == MPI_KEYVAL_INVALID);
    CHECK(!MPI_Comm_free(&copy) && deletions == 1);
    CHECK(!MPI_Comm_delete_attr(WORLD, number) && deletions == 2);
    CHECK_CLASS(MPI_Comm_set_attr(WORLD, number, text), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Type_set_attr(MPI_INT, shared, text), MPI_ERR_KEYVAL);
}

static void check_datatypes(void) {
    MPI_Datatype copy;
    void *value;
    int key, flag;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, &key);
    MPI_Type_dup(MPI_INT, &copy);
    CHECK(!MPI_Type_get_attr(copy, key, &value, &flag) && flag && value == &key);
    CHECK(!MPI_Type_get_attr(MPI_FLOAT, key, &value, &flag) && !flag);
    CHECK_CLASS(MPI_Type_get_attr(copy, MPI_TAG_UB, &value, &flag), MPI_ERR_KEYVAL);
    CHECK(!MPI_Type_free(&copy) && !MPI_Type_free_keyval(&key));
}

static void check_predefined(void) {
    int key = MPI_TAG_UB, tag = *(int *)value_of(WORLD, key);
    CHECK(tag >= 32767);
    CHECK(!MPI_Sendrecv(NULL, 0, MPI_INT, rank, tag, NULL, 0, MPI_INT, rank, tag, WORLD, MPI_STATUS_IGNORE));
    CHECK_EQUAL(*(int *)value_of(WORLD, MPI_HOST), MPI_PROC_NULL);
    CHECK_EQUAL(*(int *)value_of(WORLD, MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQUAL(*(int *)value_of(WORLD, MPI_APPNUM), 0);
    CHECK_CLASS(MPI_Comm_set_attr(WORLD, key, NULL), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_delete_attr(WORLD, key), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_free_keyval(&key), MPI_ERR_KEYVAL);
}

int main(void) {
    start();
    return_errors();
    check_callbacks();
    check_datatypes();
    check_predefined();
    return finish();
}
