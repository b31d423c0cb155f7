! The rest of the Fortran module, on two ranks.
program tools
    use, intrinsic :: iso_c_binding, only: c_int64_t
    use mpi
    use unitrace
    implicit none
    integer(unitrace_region) :: step
    integer(unitrace_interval) :: interval
    integer(unitrace_metric) :: cells
    integer(unitrace_path) :: path
    integer(c_int64_t) :: visits, inclusive_ns, exclusive_ns
    integer :: rank, error

    call unitrace_snapshot('too early')
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    step = unitrace_region_define('step')
    cells = unitrace_metric_define('cells ')
    call unitrace_phase_switch(unitrace_region_define('phase'))
    interval = unitrace_interval_begin(unitrace_region_define('interval'))
    call unitrace_enter(step)
    path = unitrace_path_current()
    call unitrace_metric_add(cells, 3d0)
    call unitrace_interval_end(interval)
    call unitrace_leave(step)
    call unitrace_metric_add_to(unitrace_path_parent(path), cells, 10d0)
    if (rank == 0) call unitrace_message_send(1, 4, 64_c_int64_t)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    if (rank == 1) call unitrace_message_receive(0, 4, 64_c_int64_t)
    call unitrace_region_totals(step, visits, inclusive_ns, exclusive_ns)
    if (visits /= 1) error stop
    call unitrace_path_totals(path, visits, inclusive_ns, exclusive_ns)
    if (visits /= 1 .or. inclusive_ns /= exclusive_ns) error stop
    if (rank == 1) call unitrace_snapshot('mine  ')
    call MPI_Finalize(error)
end program
