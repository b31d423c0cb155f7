# ring.c as Julia calls MPI: each function is looked up on the library's handle. For MPICH's ABI.
const libmpi = ARGS[1]
const WORLD, INT, SUM, IGNORE = Cint(0x44000000), Cint(0x4c000405), Cint(0x58000003), Ptr{Cvoid}(1)

rank, ranks, got, total = (Ref{Cint}(0) for _ in 1:4)
@ccall libmpi.MPI_Init(C_NULL::Ptr{Cvoid}, C_NULL::Ptr{Cvoid})::Cint
@ccall libmpi.MPI_Comm_rank(WORLD::Cint, rank::Ref{Cint})::Cint
@ccall libmpi.MPI_Comm_size(WORLD::Cint, ranks::Ref{Cint})::Cint
right, left = mod(rank[] + 1, ranks[]), mod(rank[] - 1, ranks[])
@ccall libmpi.MPI_Sendrecv(
    rank::Ref{Cint}, 1::Cint, INT::Cint, right::Cint, 0::Cint,
    got::Ref{Cint}, 1::Cint, INT::Cint, left::Cint, 0::Cint, WORLD::Cint, IGNORE::Ptr{Cvoid},
)::Cint
@ccall libmpi.MPI_Reduce(
    got::Ref{Cint}, total::Ref{Cint}, 1::Cint, INT::Cint, SUM::Cint, 0::Cint, WORLD::Cint,
)::Cint
rank[] == 0 && println("sum ", total[])
@ccall libmpi.MPI_Finalize()::Cint
