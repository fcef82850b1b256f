/* Constexpr samplers, from AIR's state word to the chip's descriptor. */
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

static unsigned
field(uint64_t word, unsigned first, unsigned width)
{
   return (word >> first) & BITFIELD_MASK(width);
}

/* A field of which only the first `count` values are known. */
static unsigned
choice(struct frontend *fe, const char *name, unsigned count, unsigned value)
{
   if (value >= count)
      fe_fail(fe, FAIL_SAMPLER, "a constexpr sampler has %s %u, which is not supported",
              name, value);
   return value;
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

   /* AIR 1.8 has no clamps, and leaves their bits clear. */
   bool unclamped = fe->module->version_major < 2 && !field(word, MAX_LOD);

   /* The third filter would be bicubic. */
   struct sampler_state sampler = {
      .mag_linear = choice(fe, "filter", 2, field(word, MAG_FILTER)),
      .min_linear = choice(fe, "filter", 2, field(word, MIN_FILTER)),
      .mip = choice(fe, "mip filter", SAMPLER_MIP_COUNT, field(word, MIP_FILTER)),
      .pixel_coordinates = field(word, PIXEL_COORDS),
      .compare = field(word, COMPARE),
      .border = choice(fe, "border colour", 3, field(word, BORDER)),
      .reduction = choice(fe, "reduction", 3, field(word, REDUCTION)),
      .max_anisotropy = field(word, ANISOTROPY) + 1,
      .min_lod = _mesa_half_to_float(field(word, MIN_LOD)),
      .max_lod = unclamped ? INFINITY : _mesa_half_to_float(field(word, MAX_LOD)),
      .lod_bias = _mesa_half_to_float(field(state[1], LOD_BIAS)),
   };
   for (unsigned axis = 0; axis < 3; axis++)
      sampler.address[axis] =
         choice(fe, "address mode", SAMPLER_ADDRESS_COUNT, field(word, ADDRESS(axis)));

   fe->options->chip.generation->encode_sampler(&sampler, words);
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
      return nullptr;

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
