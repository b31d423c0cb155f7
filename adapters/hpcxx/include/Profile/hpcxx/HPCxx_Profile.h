/* The header's place in IPPL's source tree. */
#include "../../HPCxx_Profile.h"
