/* NIR to NIR. Each returns whether it changed anything; its file says what it does. */
#pragma once

#include "compiler/nir/nir.h"

bool airlift_nir_choose_branches(nir_shader *nir);
bool airlift_nir_drain_barriers(nir_shader *nir);
bool airlift_nir_keep_half_denormals(nir_shader *nir, unsigned *sequences);
bool airlift_nir_lower_broadcasts(nir_shader *nir);
bool airlift_nir_lower_global_access(nir_shader *nir);
bool airlift_nir_lower_multiplies(nir_shader *nir);
bool airlift_nir_lower_saturation(nir_shader *nir);
bool airlift_nir_share_offsets(nir_shader *nir);

enum airlift_wait {
   WAITS_NEVER,
   WAITS_FOR_OTHER_WAVES,
   WAITS_FOR_OWN_WAVE, /* it may, and would then never end */
};

/* An analysis, which changes nothing. */
enum airlift_wait airlift_nir_find_waits(nir_shader *nir);
