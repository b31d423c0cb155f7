! Calls every subroutine of TAU.
program every_call
  implicit none
  integer, save :: whole(2) = 0, phase(2) = 0, grouped(2) = 0, in_io(2) = 0, fresh(2) = 0
  integer, save :: sizes(2) = 0, load(2) = 0
  integer, parameter :: io_group = 16
  character(len=30) :: padded
  integer :: i

  call tau_profile_init()
  call tau_register_thread()
  call tau_start('purged')
  call tau_stop('purged')
  call tau_db_purge()
  call tau_profile_set_node(5)
  call tau_profile_set_context(2)
  padded = '  64 x 64'
  call tau_metadata('grid', padded)

  call tau_profile_timer(whole, '  con&   tinued' // achar(0) // 'rubbish')
  call tau_profile_timer(whole, 'not made again')
  call tau_phase_create_static(phase, 'a -> b')
  call tau_register_event(sizes, 'size')
  call tau_register_context_event(load, 'load')
  call tau_profile_start(whole)
  do i = 1, 2
    write (padded, '(a, i0)') 'named ', i
    call tau_start(padded)
    call tau_stop(trim(padded))
    call tau_profile_timer_dynamic(fresh, 'timer ' // padded)
    call visit(fresh, 1)
    call tau_phase_create_dynamic(fresh, 'phase ' // padded)
    call visit(fresh, 1)
    call tau_profile_dynamic_iter(10 * i, fresh, 'iteration')
    call visit(fresh, 1)
    call tau_phase_dynamic_iter(10 * i, fresh, 'stage')
    call visit(fresh, 1)
    call tau_dynamic_timer_start(99, 'dynamic')
    call tau_dynamic_timer_stop(99, 'dynamic')
    call tau_dynamic_phase_start(99, 'round')
    call tau_dynamic_phase_stop(99, 'round')
    call tau_pure_start('plain')
    call tau_pure_stop('plain')
    call tau_static_timer_start('plain')
    call tau_static_timer_stop('plain')
    call tau_static_phase_start('plain')
    call tau_static_phase_stop('plain')
    call tau_phase_start(phase)
    call tau_event(sizes, 1.5d0 * i)
    call tau_context_event(load, 4d0)
    call tau_phase_stop(phase)
  end do
  call tau_profile_stop(whole)
  call tau_trace_sendmsg(7, 0, 100)
  call tau_trace_recvmsg(7, 0, 100)

  ! Each power of two shows in a count if that call was recorded.
  call tau_profile_timer(grouped, 'solvers> grouped')
  call tau_profile_timer_group(in_io, 'in io', io_group)
  call tau_disable_group(io_group)
  call both(1)
  call tau_enable_group(io_group)
  call tau_disable_group_name('solvers')
  call both(2)
  call tau_disable_all_groups()
  call both(4)
  call tau_enable_group_name('solvers ')
  call both(8)
  call tau_enable_all_groups()
  call tau_disable_instrumentation()
  call both(16)
  call tau_enable_instrumentation()
  call both(32)

  call tau_profile_callstack()
  call tau_report_statistics()
  call tau_report_thread_statistics()
  call tau_dump_func_names()
  call tau_db_merged_dump()
  call tau_online_dump()
  call tau_track_memory()
  call tau_track_memory_here()
  call tau_enable_tracking_memory()
  call tau_disable_tracking_memory()
  call tau_track_memory_headroom()
  call tau_track_memory_headroom_here()
  call tau_enable_tracking_memory_headroom()
  call tau_disable_tracking_memory_headroom()
  call tau_track_memory_footprint()
  call tau_track_memory_footprint_here()
  call tau_enable_tracking_memory_footprint()
  call tau_disable_tracking_memory_footprint()
  call tau_track_power()
  call tau_track_power_here()
  call tau_enable_tracking_power()
  call tau_disable_tracking_power()
  call tau_track_load()
  call tau_track_load_here()
  call tau_enable_tracking_load()
  call tau_disable_tracking_load()
  call tau_track_mpi_t()
  call tau_track_mpi_t_here()
  call tau_enable_tracking_mpi_t()
  call tau_disable_tracking_mpi_t()
  call tau_track_muse_events()
  call tau_track_muse_events_here()
  call tau_enable_tracking_muse_events()
  call tau_disable_tracking_muse_events()
  call tau_set_interrupt_interval(1)
  call tau_alloc(i, 1, 4, 'i')
  call tau_dealloc(i, 1, 'i')
  call tau_profile_snapshot('now')
  call tau_profile_snapshot_1l('now', 1)
  call tau_profile_param_1l('n', 1)

  call tau_db_dump()
  call tau_db_dump_prefix('part ')
  call tau_db_dump_incr()
  call tau_start('left open')
  call tau_profile_exit('done')
contains
  subroutine visit(timer, times)
    integer, intent(in) :: timer(2), times
    integer :: pass

    do pass = 1, times
      call tau_profile_start(timer)
      call tau_profile_stop(timer)
    end do
  end subroutine

  subroutine both(times)
    integer, intent(in) :: times

    call visit(grouped, times)
    call visit(in_io, times)
  end subroutine
end program
