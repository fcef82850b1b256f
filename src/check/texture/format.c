/* Texel formats, and the way between their bytes and four channels. */
#include "texture.h"

#include <math.h>
#include <string.h>

#include "util/compiler.h"
#include "util/format_srgb.h"
#include "util/half_float.h"
#include "util/u_math.h"

/* clang-format off */
#define FORMATS(suffix, kind, bytes) \
   {"r" suffix, kind, 1, bytes}, {"rg" suffix, kind, 2, bytes}, {"rgba" suffix, kind, 4, bytes}

const struct texture_format texture_formats[] = {
   FORMATS("8unorm",  TEXEL_UNORM, 1),
   FORMATS("8snorm",  TEXEL_SNORM, 1),
   FORMATS("8uint",   TEXEL_UINT,  1),
   FORMATS("8sint",   TEXEL_SINT,  1),
   FORMATS("16unorm", TEXEL_UNORM, 2),
   FORMATS("16snorm", TEXEL_SNORM, 2),
   FORMATS("16uint",  TEXEL_UINT,  2),
   FORMATS("16sint",  TEXEL_SINT,  2),
   FORMATS("16float", TEXEL_FLOAT, 2),
   FORMATS("32uint",  TEXEL_UINT,  4),
   FORMATS("32sint",  TEXEL_SINT,  4),
   FORMATS("32float", TEXEL_FLOAT, 4),
   {"rgba8unorm_srgb", TEXEL_SRGB,  4, 1},
   {"bgra8unorm",      TEXEL_UNORM, 4, 1, .bgra = true},
   {"bgra8unorm_srgb", TEXEL_SRGB,  4, 1, .bgra = true},
   {"depth16unorm",    TEXEL_UNORM, 1, 2, .depth = true},
   {"depth32float",    TEXEL_FLOAT, 1, 4, .depth = true},
   {nullptr},
};
/* clang-format on */

const struct texture_format *
texture_format_find(const char *name)
{
   for (const struct texture_format *format = texture_formats; format->name; format++) {
      if (strcmp(format->name, name) == 0)
         return format;
   }
   return nullptr;
}

static enum texel_kind
channel_kind(const struct texture_format *format, unsigned channel)
{
   return format->kind == TEXEL_SRGB && channel == 3 ? TEXEL_UNORM : format->kind;
}

static size_t
channel_offset(const struct texture_format *format, unsigned channel)
{
   size_t place = format->bgra && channel < 3 ? 2 - channel : channel;
   return place * format->channel_bytes;
}

static uint32_t
decode_channel(enum texel_kind kind, unsigned bits, uint32_t raw)
{
   double unit = raw / (double)u_uintN_max(bits);
   int32_t extended = (int32_t)util_sign_extend(raw, bits);

   switch (kind) {
   case TEXEL_FLOAT:
      return bits == 16 ? fui(_mesa_half_to_float(raw)) : raw;
   case TEXEL_UNORM:
      return fui((float)unit);
   case TEXEL_SNORM:
      return fui((float)fmax(extended / (double)u_intN_max(bits), -1));
   case TEXEL_SRGB:
      return fui(util_format_srgb_8unorm_to_linear_float(raw));
   case TEXEL_SINT:
      return extended;
   default:
      return raw;
   }
}

static uint32_t
encode_channel(enum texel_kind kind, unsigned bits, uint32_t value)
{
   double real = isnan(uif(value)) ? 0 : CLAMP(uif(value), -1, 1);
   double unit = fmax(real, 0);

   switch (kind) {
   case TEXEL_FLOAT:
      return bits == 16 ? _mesa_float_to_half(uif(value)) : value;
   case TEXEL_SRGB:
      unit = unit <= 0.0031308 ? unit * 12.92 : 1.055 * pow(unit, 1 / 2.4) - 0.055;
      FALLTHROUGH;
   case TEXEL_UNORM:
      return lrint(unit * (double)u_uintN_max(bits));
   case TEXEL_SNORM:
      return lrint(real * (double)u_intN_max(bits));
   case TEXEL_SINT:
      return CLAMP((int32_t)value, u_intN_min(bits), u_intN_max(bits));
   default:
      return MIN2(value, u_uintN_max(bits));
   }
}

union texel
texel_decode(const struct texture_format *format, const uint8_t *memory)
{
   union texel texel = {.u[3] = texture_format_is_integer(format) ? 1 : fui(1)};

   for (unsigned c = 0; c < format->channels; c++) {
      uint32_t raw = 0;
      memcpy(&raw, memory + channel_offset(format, c), format->channel_bytes);
      texel.u[c] =
         decode_channel(channel_kind(format, c), format->channel_bytes * 8, raw);
   }
   return texel;
}

void
texel_encode(const struct texture_format *format, union texel texel, uint8_t *memory)
{
   for (unsigned c = 0; c < format->channels; c++) {
      uint32_t raw =
         encode_channel(channel_kind(format, c), format->channel_bytes * 8, texel.u[c]);
      memcpy(memory + channel_offset(format, c), &raw, format->channel_bytes);
   }
}
