/* What differs between generations of Adreno, and is not in Mesa's table of chips. */
#pragma once

#include <stdint.h>

/* A sampler's state, in Metal's terms and in the order that AIR numbers them. */
struct sampler_state {
   enum {
      SAMPLER_CLAMP_TO_BORDER,
      SAMPLER_CLAMP_TO_EDGE,
      SAMPLER_REPEAT,
      SAMPLER_MIRRORED_REPEAT,
      SAMPLER_ADDRESS_COUNT,
   } address[3];
   bool mag_linear, min_linear;
   enum {
      SAMPLER_MIP_NONE,
      SAMPLER_MIP_NEAREST,
      SAMPLER_MIP_LINEAR,
      SAMPLER_MIP_COUNT,
   } mip;
   bool pixel_coordinates;
   unsigned compare;   /* never or none, <, <=, >, >=, ==, !=, always */
   unsigned border;    /* transparent black, opaque black, opaque white */
   unsigned reduction; /* weighted average, minimum, maximum */
   unsigned max_anisotropy;
   float min_lod, max_lod, lod_bias;
};

struct generation {
   unsigned number; /* as Mesa's table has it */
   unsigned isa;    /* what Mesa's disassembler calls it */

   /* Lanes of a wave at its usual size. */
   unsigned wave_lanes;

   unsigned max_threadgroup_size;
   unsigned max_private_bytes;
   unsigned instruction_group_bytes; /* what the instruction cache fetches at once */

   void (*encode_sampler)(const struct sampler_state *state, uint32_t words[4]);
};

extern const struct generation a7xx;
