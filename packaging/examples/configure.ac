AC_INIT([sum], [1])
AC_PROG_CC([mpicc])
AC_PROG_CXX([mpicxx])
AC_PROG_FC([mpifort])
AC_CHECK_FUNC([MPI_Session_init], [], [AC_MSG_ERROR([MPI 4.0 or later is needed])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
