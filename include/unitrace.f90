! libunitrace's manual API, as unitrace.h describes it. Trailing blanks of a text do not count.
! The module has only interfaces: compile this file for a compiler of your own, and link with
! -lunitrace.
module unitrace
    use, intrinsic :: iso_c_binding, only: c_double, c_int, c_int64_t
    implicit none
    private :: c_double, c_int, c_int64_t

    ! The kinds of the integers that hold handles.
    integer, parameter :: unitrace_region = c_int, unitrace_counter = c_int
    integer, parameter :: unitrace_metric = c_int, unitrace_path = c_int
    integer, parameter :: unitrace_interval = c_int64_t

    interface
        function unitrace_region_define(name, file, line) result(region)
            import :: c_int, unitrace_region
            character(*), intent(in) :: name
            character(*), intent(in), optional :: file
            integer(c_int), intent(in), optional :: line
            integer(unitrace_region) :: region
        end function

        subroutine unitrace_enter(region)
            import :: unitrace_region
            integer(unitrace_region), intent(in) :: region
        end subroutine

        subroutine unitrace_leave(region)
            import :: unitrace_region
            integer(unitrace_region), intent(in) :: region
        end subroutine

        subroutine unitrace_begin(name)
            character(*), intent(in) :: name
        end subroutine

        subroutine unitrace_end(name)
            character(*), intent(in) :: name
        end subroutine

        function unitrace_counter_define(name, unit) result(counter)
            import :: unitrace_counter
            character(*), intent(in) :: name
            character(*), intent(in), optional :: unit
            integer(unitrace_counter) :: counter
        end function

        subroutine unitrace_counter_record(counter, value)
            import :: c_double, unitrace_counter
            integer(unitrace_counter), intent(in) :: counter
            real(c_double), intent(in) :: value
        end subroutine

        function unitrace_interval_begin(region) result(interval)
            import :: unitrace_interval, unitrace_region
            integer(unitrace_region), intent(in) :: region
            integer(unitrace_interval) :: interval
        end function

        subroutine unitrace_interval_end(interval)
            import :: unitrace_interval
            integer(unitrace_interval), intent(in) :: interval
        end subroutine

        subroutine unitrace_phase_switch(region)
            import :: unitrace_region
            integer(unitrace_region), intent(in) :: region
        end subroutine

        function unitrace_path_current() result(path)
            import :: unitrace_path
            integer(unitrace_path) :: path
        end function

        function unitrace_path_parent(path) result(parent)
            import :: unitrace_path
            integer(unitrace_path), intent(in) :: path
            integer(unitrace_path) :: parent
        end function

        function unitrace_metric_define(name, unit) result(metric)
            import :: unitrace_metric
            character(*), intent(in) :: name
            character(*), intent(in), optional :: unit
            integer(unitrace_metric) :: metric
        end function

        subroutine unitrace_metric_add(metric, value)
            import :: c_double, unitrace_metric
            integer(unitrace_metric), intent(in) :: metric
            real(c_double), intent(in) :: value
        end subroutine

        subroutine unitrace_metric_add_to(path, metric, value)
            import :: c_double, unitrace_metric, unitrace_path
            integer(unitrace_path), intent(in) :: path
            integer(unitrace_metric), intent(in) :: metric
            real(c_double), intent(in) :: value
        end subroutine

        subroutine unitrace_message_send(peer, tag, bytes) bind(c)
            import :: c_int, c_int64_t
            integer(c_int), value :: peer, tag
            integer(c_int64_t), value :: bytes
        end subroutine

        subroutine unitrace_message_receive(peer, tag, bytes) bind(c)
            import :: c_int, c_int64_t
            integer(c_int), value :: peer, tag
            integer(c_int64_t), value :: bytes
        end subroutine

        ! Both give zeros if nothing is being recorded.
        subroutine unitrace_region_totals(region, visits, inclusive_ns, exclusive_ns)
            import :: c_int64_t, unitrace_region
            integer(unitrace_region), intent(in) :: region
            integer(c_int64_t), intent(out) :: visits, inclusive_ns, exclusive_ns
        end subroutine

        subroutine unitrace_path_totals(path, visits, inclusive_ns, exclusive_ns)
            import :: c_int64_t, unitrace_path
            integer(unitrace_path), intent(in) :: path
            integer(c_int64_t), intent(out) :: visits, inclusive_ns, exclusive_ns
        end subroutine

        subroutine unitrace_snapshot(label)
            character(*), intent(in) :: label
        end subroutine

        subroutine unitrace_pause()
        end subroutine

        subroutine unitrace_resume()
        end subroutine

        subroutine unitrace_metadata(key, value)
            character(*), intent(in) :: key, value
        end subroutine
    end interface
end module
