/* Tutti: MPI 5.0, with the MPICH ABI. */
#ifndef MPI_INCLUDED
#define MPI_INCLUDED
#define TUTTI 1

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int MPI_Fint;
typedef long MPI_Aint;
/* C89 and C++98 have no long long, but the ABI's C++ names depend on it. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
typedef long long MPI_Count;
typedef long long MPI_Offset;
#pragma GCC diagnostic pop
#define MPI_AINT_FMT_DEC_SPEC "%ld"
#define MPI_AINT_FMT_HEX_SPEC "%lx"

typedef int MPI_Comm;
typedef int MPI_Datatype;
typedef int MPI_Errhandler;
typedef int MPI_Group;
typedef int MPI_Info;
typedef int MPI_Message;
typedef int MPI_Op;
typedef int MPI_Request;
typedef int MPI_Session;
typedef int MPI_Win;
typedef struct ADIOI_FileD *MPI_File;
typedef struct MPIR_T_enum_s *MPI_T_enum;
typedef struct MPIR_T_cvar_handle_s *MPI_T_cvar_handle;
typedef struct MPIR_T_pvar_handle_s *MPI_T_pvar_handle;
typedef struct MPIR_T_pvar_session_s *MPI_T_pvar_session;
typedef struct MPIR_T_event_registration_s *MPI_T_event_registration;
typedef struct MPIR_T_event_instance_s *MPI_T_event_instance;

typedef struct MPI_Status {
    int count_lo, count_hi_and_cancelled;
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;
} MPI_Status;

typedef struct {
    MPI_Fint count_lo, count_hi_and_cancelled;
    MPI_Fint MPI_SOURCE, MPI_TAG, MPI_ERROR;
} MPI_F08_status;

extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

typedef struct MPIX_Iov {
    void *iov_base;
    MPI_Aint iov_len;
} MPIX_Iov;

@CONSTANTS@

#include "mpi_functions.h"

/* What this ABI has beyond the standard one: Fortran conversions, calls removed in MPI 3.0, and MPICH's own. */
typedef MPI_Comm_errhandler_function MPI_Handler_function;
int MPIR_Dup_fn(MPI_Comm comm, int keyval, void *extra_state, void *value_in, void *value_out, int *flag);
@FUNCTIONS@

#ifdef __cplusplus
}
#endif
#endif
