// ranks: singleton
#include "../check.h"

static char name[MPI_MAX_OBJECT_NAME];
static int length;

#define CHECK_NAME(Kind, object, expected) \
    (MPI_##Kind##_get_name(object, name, &length), CHECK_TEXT(name, expected), CHECK(length == (int)strlen(name)))

int main(void) {
    char long_name[3 * MPI_MAX_OBJECT_NAME] = {0};
    MPI_Datatype type;
    MPI_Comm comm;
    start();
    CHECK_NAME(Comm, WORLD, "MPI_COMM_WORLD");
    CHECK_NAME(Comm, MPI_COMM_SELF, "MPI_COMM_SELF");
    CHECK_NAME(Type, MPI_DOUBLE_INT, "MPI_DOUBLE_INT");
    MPI_Comm_set_name(WORLD, " caf\xe9  ");
    CHECK_NAME(Comm, WORLD, " caf\xe9");
    MPI_Comm_dup(WORLD, &comm);
    CHECK_NAME(Comm, comm, "");
    MPI_Type_dup(MPI_INT, &type);
    CHECK_NAME(Type, type, "");
    memset(long_name, 'x', sizeof long_name - 1);
    MPI_Type_set_name(type, long_name);
    long_name[MPI_MAX_OBJECT_NAME - 1] = 0;
    CHECK_NAME(Type, type, long_name);
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
    return finish();
}
