/* Constexpr samplers, from AIR's state word to Adreno's A6XX_TEX_SAMP descriptor. */
#include <inttypes.h>

#include "util/half_float.h"

#include "private.h"

/* AIR's fields, as their first bit and width. */
#define ADDRESS(axis) 3 * (axis), 3
#define MAG_FILTER 9, 2
#define MIN_FILTER 11, 2
#define MIP_FILTER 13, 2
#define PIXEL_COORDS 15, 1
#define COMPARE 16, 3
#define ANISOTROPY 20, 4
#define MIN_LOD 24, 16
#define MAX_LOD 40, 16
#define BORDER 56, 2
#define REDUCTION 58, 2
#define UNKNOWN 60, 3
#define LOD_BIAS 0, 16 /* of the second word, which AIR 2.8 added */

enum {
   MIP_NONE,
   MIP_NEAREST,
   MIP_LINEAR
};

static unsigned
field(uint64_t word, unsigned first, unsigned width)
{
   return (word >> first) & BITFIELD_MASK(width);
}

/* Adreno's number for each of Metal's values of a field. */
struct choices {
   const char *name;
   unsigned count;
   uint8_t adreno[8];
};

/* Border or zero, edge, repeat, mirrored repeat. */
static const struct choices address_modes = {"address mode", 4, {3, 1, 0, 2}};
/* Nearest, linear. Bicubic would be the next. */
static const struct choices filters = {"filter", 2, {0, 1}};
static const struct choices mip_filters = {
   "mip filter", 3, {MIP_NONE, MIP_NEAREST, MIP_LINEAR}};
/* Never or none, <, <=, >, >=, ==, !=, always. */
static const struct choices compare_functions = {
   "compare function", 8, {0, 1, 3, 4, 6, 2, 5, 7}};
/* Transparent black, opaque black, opaque white. */
static const struct choices borders = {"border colour", 3, {0, 1, 3}};
/* Weighted average, minimum, maximum. */
static const struct choices reductions = {"reduction", 3, {0, 1, 2}};

static uint32_t
choose(struct frontend *fe, const struct choices *choices, unsigned value)
{
   if (value >= choices->count)
      fe_fail(fe, FAIL_SAMPLER, "a constexpr sampler has %s %u, which is not supported",
              choices->name, value);
   return choices->adreno[value];
}

/* Levels of detail have eight bits of fraction, and lie below 16. */
static uint32_t
fixed_lod(unsigned half, float least, float most)
{
   return (uint32_t)(int)floorf(fminf(fmaxf(_mesa_half_to_float(half), least), most) *
                                256);
}

static void
make_descriptor(struct frontend *fe, const uint64_t state[2], uint32_t words[4])
{
   uint64_t word = state[0];
   if (field(word, UNKNOWN) || state[1] >> 16) {
      fe_fail(fe, FAIL_SAMPLER,
              "a constexpr sampler has unknown bits in its state %#" PRIx64 ", %#" PRIx64,
              word, state[1]);
   }

   /* An anisotropic filter is 2, in place of a linear one. */
   uint32_t anisotropy = util_logbase2(field(word, ANISOTROPY) + 1);
   uint32_t mag = choose(fe, &filters, field(word, MAG_FILTER)) << (anisotropy != 0);
   uint32_t min = choose(fe, &filters, field(word, MIN_FILTER)) << (anisotropy != 0);
   uint32_t mip = choose(fe, &mip_filters, field(word, MIP_FILTER));

   /* Without mipmaps the level must round to 0, yet still tell shrinking from enlarging.
    * AIR 1.8 has no clamps, and leaves their bits clear.
    */
   const float lod_limit = 4095.0F / 256;
   float highest = mip == MIP_NONE ? 0.125F : lod_limit;
   bool unclamped = fe->module->version_major < 2 && !field(word, MAX_LOD);
   uint32_t min_lod = fixed_lod(field(word, MIN_LOD), 0, highest);
   uint32_t max_lod = fixed_lod(field(word, MAX_LOD), unclamped ? highest : 0, highest);
   uint32_t bias = fixed_lod(field(state[1], LOD_BIAS), -16, lod_limit);

   words[0] = (mip == MIP_LINEAR) | mag << 1 | min << 3 | anisotropy << 14 | bias << 19;
   for (unsigned axis = 0; axis < 3; axis++)
      words[0] |= choose(fe, &address_modes, field(word, ADDRESS(axis)))
                  << (5 + 3 * axis);

   words[1] = choose(fe, &compare_functions, field(word, COMPARE)) << 1 |
              field(word, PIXEL_COORDS) << 5 | (mip == MIP_NONE) << 6 | max_lod << 8 |
              min_lod << 20;

   const uint32_t fast_border_color = 1 << 4;
   words[2] = choose(fe, &reductions, field(word, REDUCTION)) |
              choose(fe, &borders, field(word, BORDER)) << 2 | fast_border_color;
   words[3] = 0;
}

static bool
read_word(LLVMValueRef constant, uint64_t *word)
{
   if (!LLVMIsAConstantInt(constant) || fe_bits(LLVMTypeOf(constant)) != 64)
      return false;

   *word = LLVMConstIntGetZExtValue(constant);
   return true;
}

/* AIR 1 casts the word to a pointer, with its top bit set. Later ones keep it in a
 * global. */
static bool
read_state(struct frontend *fe, LLVMValueRef constant, uint64_t state[2])
{
   if (!LLVMIsAGlobalVariable(constant))
      return read_word(LLVMGetOperand(constant, 0), &state[0]) && state[0] >> 63;

   const char *name = air_name(constant);
   if (!air_skip(&name, "__air_sampler_state"))
      return false;

   LLVMValueRef value = LLVMGetInitializer(constant);
   LLVMTypeRef type = LLVMGlobalGetValueType(constant);
   bool two_words = value && LLVMGetTypeKind(type) == LLVMArrayTypeKind &&
                    LLVMGetArrayLength2(type) == 2 &&
                    read_word(LLVMGetAggregateElement(value, 0), &state[0]) &&
                    read_word(LLVMGetAggregateElement(value, 1), &state[1]);
   if (!two_words && !read_word(value, &state[0]))
      fe_fail(fe, FAIL_SAMPLER, "%s is neither one 64-bit word nor two",
              air_name(constant));
   return true;
}

nir_def *
graphics_constant_sampler(struct frontend *fe, LLVMValueRef constant)
{
   uint64_t state[2] = {0};
   if (!read_state(fe, constant, state))
      return NULL;

   uint32_t words[4];
   make_descriptor(fe, state, words);

   struct graphics *graphics = fe->shader->graphics;
   unsigned n = 0;
   while (n < graphics->constexpr_sampler_count &&
          memcmp(graphics->constexpr_samplers[n], words, sizeof(words)) != 0)
      n++;
   if (n == AIRLIFT_MAX_CONSTEXPR_SAMPLERS) {
      fe_fail(fe, FAIL_RESOURCES, "the function has more than %u constexpr samplers",
              AIRLIFT_MAX_CONSTEXPR_SAMPLERS);
   }

   memcpy(graphics->constexpr_samplers[n], words, sizeof(words));
   graphics->constexpr_sampler_count = MAX2(graphics->constexpr_sampler_count, n + 1);
   return nir_imm_int64(&fe->b,
                        graphics_slot(fe->shader, AIR_SAMPLER, AIRLIFT_MAX_SAMPLERS + n));
}
