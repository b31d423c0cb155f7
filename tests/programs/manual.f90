! The Fortran module.
program manual
    use unitrace
    implicit none
    character(20) :: padded = 'by name'
    integer(unitrace_region) :: placed, bare
    integer(unitrace_counter) :: residual
    integer :: i

    placed = unitrace_region_define('placed', 'solver.f90 ', 12)
    bare = unitrace_region_define(repeat('long ', 100))
    residual = unitrace_counter_define('residual', unit='m/s')
    do i = 1, 3
        call unitrace_enter(placed)
        call unitrace_begin(padded)
        call unitrace_counter_record(residual, 1d0 * i)
        call unitrace_end('by name')
        call unitrace_leave(placed)
    end do
    call unitrace_enter(bare)
    call unitrace_leave(bare)
    call unitrace_pause()
    call unitrace_begin('hidden')
    call unitrace_end('hidden')
    call unitrace_resume()
    call unitrace_metadata('mesh', padded(1:2))
end program
