"""Inputs for GROMACS and OpenFOAM, in any size."""

from string import Template

WATER = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spc.itp"
[ system ]
water
[ molecules ]
"""


def water_topology(molecules):
    return f"{WATER}SOL {molecules}\n"


# A cube of fluid whose lid slides.
CAVITY = {
    "system/blockMeshDict": """
        vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1));
        blocks (hex (0 1 2 3 4 5 6 7) ($cells $cells $cells) simpleGrading (1 1 1));
        boundary (lid { type wall; faces ((3 7 6 2)); });
        defaultPatch { name walls; type wall; }""",
    "system/controlDict": """
        startFrom startTime; startTime 0; stopAt endTime; endTime $end; deltaT $step;
        writeControl timeStep; writeInterval $steps; writePrecision 17;""",
    "system/decomposeParDict": "numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }",
    "system/fvSchemes": """
        ddtSchemes { default Euler; }
        gradSchemes { default Gauss linear; }
        divSchemes { default Gauss linear; }
        laplacianSchemes { default Gauss linear orthogonal; }
        interpolationSchemes { default linear; }
        snGradSchemes { default orthogonal; }""",
    "system/fvSolution": """
        solvers {
            "p.*" { solver PCG; preconditioner DIC; tolerance 1e-7; relTol 0; }
            U { solver PBiCGStab; preconditioner DILU; tolerance 1e-7; relTol 0; }
        }
        PISO { nCorrectors 2; pRefCell 0; pRefValue 0; }""",
    "constant/transportProperties": "nu 0.01;",
    "0/U": """
        dimensions [0 1 -1 0 0 0 0]; internalField uniform (0 0 0);
        boundaryField { lid { type fixedValue; value uniform (1 0 0); } walls { type noSlip; } }""",
    "0/p": """
        dimensions [0 2 -2 0 0 0 0]; internalField uniform 0;
        boundaryField { "lid|walls" { type zeroGradient; } }""",
}


def write_cavity(directory, cells, steps, step_s):
    """A case for icoFoam on two ranks, which writes its fields after the last step."""
    sizes = dict(cells=cells, steps=steps, step=step_s, end=f"{steps * step_s:g}")
    for name, text in CAVITY.items():
        file = directory / name
        kind = {"U": "volVectorField", "p": "volScalarField"}.get(file.name, "dictionary")
        header = f"FoamFile {{ version 2.0; format ascii; class {kind}; object {file.name}; }}"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"{header}\n{Template(text).substitute(sizes)}\n")
