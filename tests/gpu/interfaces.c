/* A data interface whose object is two arrays on a device. */
#include "gpu.h"

typedef struct {
    char *parts[2];
    size_t bytes;
} Object;

static int list_regions(void *context, void *object, MPIX_Iov regions[], MPI_Count room, MPI_Count *count) {
    const Object *it = object;
    for (*count = 0; *count < 2; ++*count) regions[*count] = (MPIX_Iov){it->parts[*count], it->bytes};
    return MPI_SUCCESS;
}

int main(void) {
    start_gpu(MPI_THREAD_SINGLE);
    MPIX_Interface interface;
    MPIX_Interface_create(&(MPIX_Interface_callbacks){.regions = list_regions}, NULL, &interface);
    for (size_t bytes = 8; bytes < 4 << 20; bytes *= 8) {
        Twin one = twin(PLAIN, bytes), other = twin(PLAIN, bytes);
        scramble(one), scramble(other);
        ON_BOTH {
            Object object = {{IN(one), IN(other)}, bytes};
            if (rank == 0) MPIX_Send_object(&object, interface, 1, 0, WORLD);
            else MPIX_Recv_object(&object, interface, 0, 0, WORLD, MPI_STATUS_IGNORE);
        }
        COMPARE(one, "an object of %zu bytes", 2 * bytes);
        COMPARE(other, "an object of %zu bytes", 2 * bytes);
    }
    return finish();
}
