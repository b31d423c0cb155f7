! libunitrace's manual API, as unitrace.h describes it. Trailing blanks of a text do not count.
! The module has only interfaces: compile this file for a compiler of your own, and link with
! -lunitrace.
module unitrace
    use, intrinsic :: iso_c_binding, only: c_double, c_int
    implicit none
    private :: c_double, c_int

    ! The kinds of the integers that hold handles.
    integer, parameter :: unitrace_region = c_int, unitrace_counter = c_int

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

        subroutine unitrace_pause()
        end subroutine

        subroutine unitrace_resume()
        end subroutine

        subroutine unitrace_metadata(key, value)
            character(*), intent(in) :: key, value
        end subroutine
    end interface
end module
