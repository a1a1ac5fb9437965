// settings: MPIEXEC_UNIVERSE_SIZE=5
/* With the key `soft`, a spawn starts the most processes that fit in the universe, and the codes say which. */
#include "check.h"

int main(int argc, char **argv) {
    MPI_Comm other;
    start(), MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        int codes[5], children, *universe, is_known;
        MPI_Info info;
        MPI_Info_create(&info), MPI_Info_set(info, "soft", "1:3:2");
        MPI_Comm_get_attr(WORLD, MPI_UNIVERSE_SIZE, &universe, &is_known);
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, rank ? 0 : LENGTH(codes), info, 0, WORLD, &other, codes);
        MPI_Comm_remote_size(other, &children);
        CHECK_EQUAL(children, *universe - size >= 3 ? 3 : 1);
        for (int i = 0; i < LENGTH(codes); i++) CHECK_EQUAL(codes[i], i < children ? MPI_SUCCESS : MPI_ERR_SPAWN);
        MPI_Info_free(&info);
    }
    MPI_Comm_disconnect(&other);
    return finish();
}
