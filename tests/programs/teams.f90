! The first two scenarios of teams.c, on each rank.
program teams
    use, intrinsic :: iso_c_binding, only: c_int
    use mpi_f08
    use omp_lib
    implicit none
    interface
        integer(c_int) function usleep(microseconds) bind(c)
            import :: c_int
            integer(c_int), value :: microseconds
        end function
    end interface
    integer, parameter :: rounds = 5, threads = 3, tasks = 7, items = 24
    character(16) :: scenario
    integer :: total = 0, provided

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call get_command_argument(1, scenario)
    if (scenario == "constructs") call constructs()
    if (scenario == "uneven") call uneven()
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Finalize()
    if (total /= 0) print '(i0)', total
contains
    subroutine add(amount)
        integer, intent(in) :: amount

        !$omp atomic
        total = total + amount
    end subroutine

    subroutine nap(microseconds)
        integer, intent(in) :: microseconds

        if (usleep(microseconds) /= 0) error stop
    end subroutine

    subroutine constructs()
        integer(omp_lock_kind) :: lock
        integer :: round, i

        call omp_init_lock(lock)
        do round = 1, rounds
            !$omp parallel num_threads(threads) private(i) ! the team
            !$omp do schedule(dynamic)
            do i = 0, items - 1
                call add(i)
            end do
            !$omp critical
            call add(1)
            !$omp end critical
            !$omp barrier
            call omp_set_lock(lock)
            call add(1)
            call omp_unset_lock(lock)
            !$omp single
            do i = 0, tasks - 1
                !$omp task firstprivate(i)
                call add(i)
                !$omp end task
            end do
            !$omp taskwait
            !$omp end single
            !$omp sections
            call add(1)
            !$omp section
            call add(2)
            !$omp end sections
            call add(1)
            !$omp end parallel
        end do
        call omp_destroy_lock(lock)
    end subroutine

    subroutine uneven()
        double precision :: done(0:threads - 1), waiting, idle, start
        integer :: round

        waiting = 0
        idle = 0
        do round = 1, rounds
            !$omp parallel num_threads(threads) ! uneven
            call nap(merge(100000, 20000, omp_get_thread_num() == 2))
            done(omp_get_thread_num()) = omp_get_wtime()
            !$omp end parallel
            waiting = waiting + sum(maxval(done) - done)
            start = omp_get_wtime()
            call nap(60000)
            idle = idle + (threads - 1) * (omp_get_wtime() - start)
        end do
        print '(f0.6, 1x, f0.6)', waiting, idle
    end subroutine
end program
