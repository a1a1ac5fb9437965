// ranks: 1 2
#include "tools.h"

typedef struct {
    int calls, freed;
    MPI_Count values[3], time;
} Log;

static void hear(MPI_T_event_instance instance, MPI_T_event_registration registration, MPI_T_cb_safety safety, void *to) {
    Log *log = to;
    MPI_Count second, time;
    OK(MPI_T_event_copy(instance, log->values));
    OK(MPI_T_event_read(instance, 1, &second));
    OK(MPI_T_event_get_timestamp(instance, &time));
    CHECK(second == log->values[1] && time >= log->time && !log->freed);
    CHECK_EQUAL(MPI_T_event_read(instance, 3, &second), MPI_T_ERR_INVALID_INDEX);
    log->calls++, log->time = time;
}

static void mark_freed(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *log) { ((Log *)log)->freed++; }

static MPI_T_event_registration listen_for(const char *name, const char *last_field, MPI_Comm *comm, Log *log) {
    MPI_T_event_registration registration;
    MPI_Datatype types[4];
    MPI_Aint places[4];
    MPI_T_enum fields;
    char field[32];
    int index, elements = 4, binding, length = sizeof field;
    OK(MPI_T_event_get_index(name, &index));
    OK(MPI_T_event_get_info(index, NULL, NULL, NULL, types, places, &elements, &fields, NULL, NULL, NULL, &binding));
    CHECK(elements == 3 && types[2] == MPI_COUNT && places[2] == 2 * sizeof(MPI_Count));
    CHECK_EQUAL(binding, comm ? MPI_T_BIND_MPI_COMM : MPI_T_BIND_NO_OBJECT);
    MPI_T_enum_get_item(fields, 2, NULL, field, &length), CHECK_TEXT(field, last_field);
    OK(MPI_T_event_handle_alloc(index, comm, MPI_INFO_NULL, &registration));
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL, log, hear));
    return registration;
}

static void unexpected_message(MPI_Comm comm, int tag) {
    double data = 0;
    MPI_Send(&data, 1, MPI_DOUBLE, rank, tag, comm);
    overtake(comm, rank);
    MPI_Recv(&data, 1, MPI_DOUBLE, rank, tag, comm, MPI_STATUS_IGNORE);
}

int main(void) {
    Log created = {0}, arrived = {0}, matched = {0};
    MPI_Comm watched;
    start_tools();
    MPI_T_event_registration creations = listen_for("communicator_created", "remote_size", NULL, &created);
    start();
    MPI_Comm_dup(WORLD, &watched);
    MPI_T_event_registration arrivals = listen_for("unexpected_arrived", "bytes", &watched, &arrived);
    MPI_T_event_registration matches = listen_for("unexpected_matched", "bytes", &watched, &matched);
    unexpected_message(watched, 5), unexpected_message(WORLD, 6);

    /* Progress alone has delivered these. */
    CHECK(created.calls == 3 && created.values[0] == rank && created.values[1] == size);
    CHECK(arrived.calls == 1 && arrived.values[0] == rank && arrived.values[1] == 5 && arrived.values[2] == 8);
    OK(MPI_T_event_handle_free(arrivals, &arrived, mark_freed));
    unexpected_message(watched, 7);
    OK(MPI_T_event_handle_free(matches, &matched, NULL));
    CHECK(arrived.calls == 1 && arrived.freed == 1 && matched.calls == 2 && matched.values[1] == 7);
    CHECK_EQUAL(MPI_T_event_handle_free(matches, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
    OK(MPI_T_event_handle_free(creations, NULL, NULL));
    MPI_Comm_free(&watched), MPI_T_finalize();
    return finish();
}
