/* Solves Poisson's equation on a cube of -n points a side with PETSc. The matrix is not
 * preallocated, a common mistake: PETSc then copies all of it again and again as rows fill up. */
#include <petscksp.h>

static PetscErrorCode add_row(Mat matrix, PetscInt row, PetscInt side)
{
    for (PetscInt neighbour = 0; neighbour < 27; neighbour++) {
        PetscInt x = row % side + neighbour % 3 - 1;
        PetscInt y = row / side % side + neighbour / 3 % 3 - 1;
        PetscInt z = row / side / side + neighbour / 9 - 1;
        PetscInt column = (z * side + y) * side + x;

        if (PetscMin(x, PetscMin(y, z)) >= 0 && PetscMax(x, PetscMax(y, z)) < side)
            PetscCall(MatSetValue(matrix, row, column, column == row ? 26 : -1, INSERT_VALUES));
    }
    return 0;
}

static PetscErrorCode assemble(Mat *matrix, PetscInt side)
{
    PetscInt size = side * side * side, first, end;

    PetscCall(MatCreate(PETSC_COMM_WORLD, matrix));
    PetscCall(MatSetSizes(*matrix, PETSC_DECIDE, PETSC_DECIDE, size, size));
    PetscCall(MatSetType(*matrix, MATAIJ));
    PetscCall(MatSetUp(*matrix));
    PetscCall(MatGetOwnershipRange(*matrix, &first, &end));
    for (PetscInt row = first; row < end; row++)
        PetscCall(add_row(*matrix, row, side));
    PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY));
    return 0;
}

static PetscErrorCode solve(Mat matrix)
{
    Vec solution, source;
    KSP solver;
    PetscInt iterations;
    PetscReal norm;

    PetscCall(MatCreateVecs(matrix, &solution, &source));
    PetscCall(VecSet(source, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetType(solver, KSPCG));
    PetscCall(KSPSetFromOptions(solver));
    PetscCall(KSPSolve(solver, source, solution));
    PetscCall(KSPGetIterationNumber(solver, &iterations));
    PetscCall(VecNorm(solution, NORM_2, &norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "norm %.15e after %" PetscInt_FMT " iterations\n",
                          (double)norm, iterations));
    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&source));
    PetscCall(VecDestroy(&solution));
    return 0;
}

int main(int argc, char **argv)
{
    PetscInt side = 10;
    PetscLogStage assembling, solving;
    Mat matrix;

    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &side, NULL));
    PetscCall(PetscLogStageRegister("Assembly", &assembling));
    PetscCall(PetscLogStageRegister("Solve", &solving));

    PetscCall(PetscLogStagePush(assembling));
    PetscCall(assemble(&matrix, side));
    PetscCall(PetscLogStagePop());

    PetscCall(PetscLogStagePush(solving));
    PetscCall(solve(matrix));
    PetscCall(PetscLogStagePop());

    PetscCall(MatDestroy(&matrix));
    return PetscFinalize();
}
