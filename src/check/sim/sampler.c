/* Sampler descriptors: A6XX_TEX_SAMP of Mesa's a6xx_descriptors.xml. */
#include "function.h"

static unsigned
field(uint32_t word, unsigned low, unsigned high)
{
   return word >> low & BITFIELD_MASK(high - low + 1);
}

bool
sampler_from_descriptor(const uint32_t words[4], struct sampler *sampler)
{
   static const enum sampler_wrap wraps[] = {
      WRAP_REPEAT,          WRAP_CLAMP_TO_EDGE,        WRAP_MIRRORED_REPEAT,
      WRAP_CLAMP_TO_BORDER, WRAP_MIRROR_CLAMP_TO_EDGE,
   };
   enum {
      NEAREST,
      LINEAR,
      ANISOTROPIC,
      CUBIC
   };
   enum {
      BORDER_0000,
      BORDER_0001,
      BORDER_1110,
      BORDER_1111
   };

   unsigned mag = field(words[0], 1, 2), min = field(words[0], 3, 4);
   unsigned reduction = field(words[2], 0, 1), border = field(words[2], 2, 3);
   bool has_border = field(words[2], 4, 4), has_seams = field(words[1], 4, 4);

   *sampler = (struct sampler){
      .mag = mag == NEAREST ? FILTER_NEAREST : FILTER_LINEAR,
      .min = min == NEAREST ? FILTER_NEAREST : FILTER_LINEAR,
      .mip = field(words[0], 0, 0) ? MIP_LINEAR : MIP_NEAREST,
      .compare = field(words[1], 1, 3),
      .border = border == BORDER_1111   ? BORDER_OPAQUE_WHITE
                : border == BORDER_0001 ? BORDER_OPAQUE_BLACK
                                        : BORDER_TRANSPARENT_BLACK,
      .reduction = reduction,
      .pixel_coordinates = field(words[1], 5, 5),
      .min_lod = (float)field(words[1], 20, 31) / 256,
      .max_lod = (float)field(words[1], 8, 19) / 256,
      .lod_bias = (float)util_sign_extend(field(words[0], 19, 31), 13) / 256,
   };

   for (unsigned axis = 0; axis < 3; axis++) {
      unsigned wrap = field(words[0], 5 + 3 * axis, 7 + 3 * axis);
      if (wrap >= ARRAY_SIZE(wraps) ||
          (wraps[wrap] == WRAP_CLAMP_TO_BORDER && !has_border))
         return false;
      sampler->wrap[axis] = wraps[wrap];
   }
   return mag != CUBIC && min != CUBIC && border != BORDER_1110 &&
          reduction <= REDUCTION_MAX && !has_seams;
}
