#ifndef UT_LOADER_DLCLOSE_H
#define UT_LOADER_DLCLOSE_H

/* For a handle of ours whose closing unloads nothing, so that no thread need forget addresses. */
int ut_real_dlclose(void *library);

#endif
