/* What a rank's results lack of the processes below it. */
#ifndef UT_FAMILY_GAPS_H
#define UT_FAMILY_GAPS_H

/* Call both inside a ut_guest bracket. The first comes early, since the kernel's sum over a
 * process's children survives an exec. */
void ut_family_gaps_prepare(void);
void ut_family_gaps_note(void);

#endif
