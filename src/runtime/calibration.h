/* Measures what a visit costs on this machine, so that a report can state its own overhead. */
#ifndef UT_CALIBRATION_H
#define UT_CALIBRATION_H

/* Puts the costs into the spool, while events are recorded. A processor's speed varies, so each
 * further call makes them the mean of more measurements. */
void ut_calibrate(void);

/* In a forked child: writes what its parent has measured. */
void ut_calibration_inherit(void);

#endif
