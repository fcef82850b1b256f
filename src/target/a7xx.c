/* The A7xx generation. */
#include <math.h>

#include "util/u_math.h"

#include "target.h"

/* Levels of detail have eight bits of fraction, and lie below 16. */
static uint32_t
fixed_lod(float lod, float least, float most)
{
   return (uint32_t)(int)floorf(fminf(fmaxf(lod, least), most) * 256);
}

/* A6XX_TEX_SAMP of Mesa's a6xx_descriptors.xml. */
static void
encode_sampler(const struct sampler_state *state, uint32_t words[4])
{
   static const uint32_t wraps[] = {3, 1, 0, 2}, borders[] = {0, 1, 3},
                         comparisons[] = {0, 1, 3, 4, 6, 2, 5, 7};

   /* An anisotropic filter is 2, in place of a linear one. */
   uint32_t anisotropy = util_logbase2(state->max_anisotropy);
   uint32_t mag = state->mag_linear << (anisotropy != 0);
   uint32_t min = state->min_linear << (anisotropy != 0);

   /* Without mipmaps the level must round to 0, yet still tell shrinking from enlarging.
    */
   const float lod_limit = 4095.0F / 256;
   float highest = state->mip == SAMPLER_MIP_NONE ? 0.125F : lod_limit;

   words[0] = (state->mip == SAMPLER_MIP_LINEAR) | mag << 1 | min << 3 |
              anisotropy << 14 | fixed_lod(state->lod_bias, -16, lod_limit) << 19;
   for (unsigned axis = 0; axis < 3; axis++)
      words[0] |= wraps[state->address[axis]] << (5 + 3 * axis);

   words[1] = comparisons[state->compare] << 1 | state->pixel_coordinates << 5 |
              (state->mip == SAMPLER_MIP_NONE) << 6 |
              fixed_lod(state->max_lod, 0, highest) << 8 |
              fixed_lod(state->min_lod, 0, highest) << 20;

   const uint32_t fast_border_color = 1 << 4;
   words[2] = state->reduction | borders[state->border] << 2 | fast_border_color;
   words[3] = 0;
}

const struct generation a7xx = {
   .number = 7,
   .isa = 700,
   .wave_lanes = 64,
   .max_threadgroup_size = 1024,
   .max_private_bytes = 255 * 512, /* the most that SP_xS_PVT_MEM_PARAM can hold */
   .instruction_group_bytes = 128,
   .encode_sampler = encode_sampler,
};
