/* NIR to NIR. Each returns whether it changed anything; its file says what it does. */
#pragma once

#include "compiler/nir/nir.h"

bool airlift_nir_choose_branches(nir_shader *nir);
bool airlift_nir_lower_broadcasts(nir_shader *nir);
bool airlift_nir_lower_global_access(nir_shader *nir);
bool airlift_nir_lower_multiplies(nir_shader *nir);
bool airlift_nir_share_offsets(nir_shader *nir);
