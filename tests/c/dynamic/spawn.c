// ranks: singleton 3
/* Children get their arguments and merge with their parents, and the two jobs spawn a third together. */
#include "check.h"

static char *self;

static int sum_over(MPI_Comm comm, int value) {
    int sum;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

/* Both generations call it. The last rank is the root, and the others' arguments do not count. */
static void spawn_grandchild(MPI_Comm family) {
    int own, members;
    MPI_Comm grandchild;
    MPI_Comm_rank(family, &own), MPI_Comm_size(family, &members);
    MPI_Comm machine;
    MPI_Info info;
    int sharing;
    MPI_Info_create(&info), MPI_Info_set(info, "mpi_hw_resource_type", "Machine");
    MPI_Comm_split_type(family, MPI_COMM_TYPE_HW_GUIDED, 0, info, &machine), MPI_Comm_size(machine, &sharing);
    CHECK_EQUAL(sharing, members);
    MPI_Info_free(&info), MPI_Comm_free(&machine);

    int is_root = own == members - 1;
    MPI_Comm_spawn(is_root ? self : NULL, is_root ? (char *[]){"grandchild", NULL} : (char **)1, is_root ? 1 : -1,
                   MPI_INFO_NULL, members - 1, family, &grandchild, MPI_ERRCODES_IGNORE);
    CHECK_EQUAL(sum_over(grandchild, 0), members);
    MPI_Comm_disconnect(&grandchild), MPI_Comm_disconnect(&family);
}

static void be_child(MPI_Comm parent, int argc, char **argv) {
    char name[MPI_MAX_OBJECT_NAME], folder[8];
    int length, parents, *application, found, merged_rank;
    MPI_Comm family;
    MPI_Comm_get_name(parent, name, &length), CHECK_TEXT(name, "MPI_COMM_PARENT");
    MPI_Comm_remote_size(parent, &parents);
    if (argc == 2) {
        sum_over(parent, parents);
    } else {
        MPI_Comm_get_attr(WORLD, MPI_APPNUM, &application, &found);
        CHECK(size == 3 && found && *application == (rank > 0) && argc == (rank ? 3 : 1));
        if (rank) CHECK_TEXT(argv[1], "two words"), CHECK_TEXT(argv[2], ""), CHECK_TEXT(getcwd(folder, 8), "/");
        MPI_Intercomm_merge(parent, 1, &family), MPI_Comm_rank(family, &merged_rank);
        CHECK_EQUAL(merged_rank, parents + rank);
        spawn_grandchild(family);
    }
    MPI_Comm_disconnect(&parent), MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
}

static void be_parent(void) {
    int codes[3] = {-1, -1, -1};
    MPI_Comm children, family;
    MPI_Info infos[2] = {MPI_INFO_NULL};
    char **arguments[] = {(char *[]){NULL}, (char *[]){"two words", "", NULL}};
    MPI_Info_create(&infos[1]), MPI_Info_set(infos[1], "wdir", "/");
    MPI_Comm_spawn_multiple(2, (char *[]){self, self}, arguments, (int[]){1, 2}, infos, 0, WORLD, &children, codes);
    CHECK(!codes[0] && !codes[1] && !codes[2]);
    MPI_Intercomm_merge(children, 0, &family), spawn_grandchild(family);
    MPI_Comm_disconnect(&children), MPI_Info_free(&infos[1]);

    return_errors();
    CHECK_CLASS(MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &children, codes), MPI_ERR_SPAWN);
    CHECK(children == MPI_COMM_NULL && (rank || codes[1] == MPI_ERR_SPAWN) && !codes[2]);
}

int main(int argc, char **argv) {
    MPI_Comm parent;
    self = realpath(argv[0], NULL);
    start(), MPI_Comm_get_parent(&parent);
    parent == MPI_COMM_NULL ? be_parent() : be_child(parent, argc, argv);
    return finish();
}
