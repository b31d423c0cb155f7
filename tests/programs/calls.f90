! For -finstrument-functions: module, external, internal and recursive procedures.
module physics
    implicit none
contains
    subroutine advance(x)
        real, intent(inout) :: x
        x = x + force(x) + force(-x)
    end subroutine

    real function force(x)
        real, intent(in) :: x
        force = -0.5 * x
    end function
end module

recursive subroutine descend(depth)
    implicit none
    integer, intent(in) :: depth
    if (depth > 1) call descend(depth - 1)
end subroutine

program simulate
    use physics
    implicit none
    real :: x = 1
    integer :: step

    do step = 1, 7
        call advance(x)
    end do
    call finish()
contains
    subroutine finish()
        call descend(3)
    end subroutine
end program
