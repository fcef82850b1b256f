/* How the enums of program.h are spelt. nullptr ends each list. */
#pragma once

extern const char *const stage_names[],
   *const port_names[], *const presence_names[],
                           *const access_names[],
                              *const space_names[], *const dimension_names[],
                                                       *const scalar_names[],
                                                          *const constant_state_names[],
                                                             *const interpolation_names[];
