/* The launchers whose options differ. Files hold these numbers. */
#ifndef UT_MODEL_LAUNCHERS_H
#define UT_MODEL_LAUNCHERS_H

enum ut_launcher_kind {
    UT_LAUNCHER_UNKNOWN, /* or none */
    UT_LAUNCHER_OPEN_MPI,
    UT_LAUNCHER_HYDRA,
    UT_LAUNCHER_SLURM,
    UT_LAUNCHER_PALS,
    UT_LAUNCHER_FLUX,
    UT_LAUNCHER_KINDS
};

#endif
