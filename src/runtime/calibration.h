/* Measures what a visit costs on this machine, so that a report can state its own overhead. */
#ifndef UT_CALIBRATION_H
#define UT_CALIBRATION_H

/* Puts the costs into the spool. Call it inside a ut_guest bracket, once the meter is configured.
 */
void ut_calibrate(void);

/* In a forked child: writes what its parent has measured. */
void ut_calibration_inherit(void);

#endif
