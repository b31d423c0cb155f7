#include "base/modules.h"

#include "base/files.h"

#include <dlfcn.h>
#include <string.h>

const char *ut_module_directory;

const char *ut_module_locate(char path[PATH_MAX], const char *file)
{
    Dl_info us;

    if (ut_module_directory)
        return ut_path_format(path, "%s/%s", ut_module_directory, file) ? path : file;

    bool is_beside = dladdr(&ut_module_directory, &us) &&
                     strstr(basename(us.dli_fname), "libunitrace") &&
                     ut_path_format(path, "%.*s%s", (int)(basename(us.dli_fname) - us.dli_fname),
                                    us.dli_fname, file);

    return is_beside ? path : file;
}
