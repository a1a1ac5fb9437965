// ranks: singleton
#include "layouts.h"

static void pack_and_unpack(const Layout *layout, Twin data, Twin packed) {
    scramble(data), scramble(packed);
    ON_BOTH MPI_Pack(DATA(IN(data), layout), IN(packed), ARENA, &(int){0}, WORLD);
    COMPARE(packed, "packing %s", layout->name);
    ON_BOTH MPI_Unpack(IN(packed), ARENA, &(int){48}, DATA(IN(data), layout), WORLD);
    COMPARE(data, "unpacking %s", layout->name);
    MPI_Count from = layout->bytes / 3, bytes = layout->bytes / 2, done;
    ON_BOTH {
        MPIX_Pack_range(DATA(IN(data), layout), from, IN(packed) + 1, bytes, MPIX_SPLIT_BYTES, &done);
        MPIX_Unpack_range(DATA(IN(data), layout), from / 2, IN(packed), bytes, MPIX_SPLIT_BYTES, &done);
    }
    COMPARE(data, "ranges of %s", layout->name);
}

static void convert(const Layout *layout, Twin data, Twin packed) {
    ON_BOTH {
        MPI_Pack_external("external32", DATA(IN(data), layout), IN(packed), ARENA, &(MPI_Aint){0});
        MPI_Unpack_external("external32", IN(packed), ARENA, &(MPI_Aint){8}, DATA(IN(data), layout));
    }
    COMPARE(data, "external32 of %s", layout->name);
}

/* A freed datatype's description must not serve the next one. */
static void short_lived_types(Twin data, Twin packed) {
    for (int stride = 2; stride < 60; stride++) {
        MPI_Datatype type = vector(2000, 1, stride, MPI_INT);
        MPI_Type_commit(&type);
        ON_BOTH MPI_Pack(IN(data), 1, type, IN(packed), ARENA, &(int){0}, WORLD);
        MPI_Type_free(&type);
        COMPARE(first_bytes(packed, 8000), "stride %d", stride);
    }
}

static void refuse_mixed_memory(Twin data, Twin packed) {
    MPI_Datatype type;
    MPI_Type_create_hindexed(2, (int[]){8, 16}, (MPI_Aint[]){AT(data.host), AT(data.memory)}, MPI_BYTE, &type);
    MPI_Type_commit(&type), return_errors();
    CHECK_CLASS(MPI_Pack(MPI_BOTTOM, 1, type, packed.host, ARENA, &(int){0}, WORLD), MPI_ERR_BUFFER);
}

int main(void) {
    start_gpu(MPI_THREAD_SINGLE), make_layouts();
    Twin plain = twin(PLAIN, ARENA), host = twin(HOST, ARENA);
    for (Kind kind = HOST; kind < KINDS; kind++) {
        Twin other = twin(kind, ARENA);
        EACH_LAYOUT (layout) pack_and_unpack(layout, plain, other), pack_and_unpack(layout, other, host);
        if (kind == PLAIN)
            EACH_LAYOUT (layout)
                if (layout->bytes < 200000) convert(layout, plain, other);
        if (kind == PLAIN) scramble(other), short_lived_types(plain, other);
    }
    refuse_mixed_memory(plain, host);
    return finish();
}
