! Writes and reads files in each of Fortran's forms.
program files
    implicit none
    real :: field(50000)
    integer :: unit, i, number

    field = 1
    open (newunit=unit, file="formatted", status="replace")
    do i = 1, 3000
        write (unit, '(i8, f10.3)') i, field(i)
    end do
    rewind (unit)
    do i = 1, 1000
        read (unit, *) number
    end do
    close (unit)

    open (newunit=unit, file="records", form="unformatted", status="replace")
    write (unit) field
    write (unit) number
    rewind (unit)
    read (unit) field
    close (unit)

    open (newunit=unit, file="direct", access="direct", recl=400, status="replace")
    do i = 1, 20
        write (unit, rec=21 - i) field(1:100)
    end do
    read (unit, rec=3) field(1:100)
    close (unit, status="delete")
    print '(i0)', number
end program
