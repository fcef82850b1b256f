/* A fixed-function texture unit, in no API's terms.
 *
 * The simulator reaches it by decoding descriptors and instruction operands, and the
 * oracle from Metal's calls, so that only the way there is under test.
 */
#pragma once

#include "job.h"

#define TEXTURE_MAX_SIZE 16384
#define TEXTURE_MAX_LEVELS 15

/* Four channels: floats, or integers if the format holds integers. */
union texel {
   float f[4];
   uint32_t u[4];
   int32_t i[4];
};

enum texel_kind {
   TEXEL_FLOAT, /* of 16 or 32 bits */
   TEXEL_UNORM,
   TEXEL_SNORM,
   TEXEL_SRGB, /* alpha is plain unorm */
   TEXEL_UINT,
   TEXEL_SINT,
};

struct texture_format {
   const char *name; /* Metal's, in lower case: "rgba8unorm", "r32uint", "depth32float" */
   enum texel_kind kind;
   uint8_t channels, channel_bytes;
   bool depth;
   bool bgra; /* red and blue change places in memory */
};

/* A row without a name ends it. */
extern const struct texture_format texture_formats[];

/* nullptr if there is none. */
const struct texture_format *texture_format_find(const char *name);

static inline unsigned
texture_format_bytes(const struct texture_format *format)
{
   return format->channels * format->channel_bytes;
}

static inline bool
texture_format_is_integer(const struct texture_format *format)
{
   return format->kind == TEXEL_UINT || format->kind == TEXEL_SINT;
}

/* Missing channels read as 0, and a missing alpha as 1. Encoding rounds to nearest-even
 * and saturates, integers too.
 */
union texel texel_decode(const struct texture_format *format, const uint8_t *memory);
void texel_encode(const struct texture_format *format, union texel texel,
                  uint8_t *memory);

enum texture_dimension {
   TEXTURE_1D,
   TEXTURE_2D,
   TEXTURE_3D,
   TEXTURE_CUBE,
   TEXTURE_BUFFER,
};

/* "1d" and so on. nullptr ends them. */
extern const char *const texture_dimension_names[];

/* `data` is the caller's, and is packed: by level, layer, z, y, x and then sample. */
struct texture {
   const struct texture_format *format;
   enum texture_dimension dimension;
   bool array;
   unsigned width, height, depth; /* 1 where the dimension has none */
   unsigned layers;               /* 1 unless an array; six for each cube */
   unsigned levels, samples;      /* at least 1 */
   uint8_t *data;
};

/* The size of `data`. */
size_t texture_bytes(const struct texture *texture);

/* Width, height and depth. Each is at least 1. */
void texture_level_size(const struct texture *texture, unsigned level, unsigned size[3]);

/* Access without a sampler */

/* A cube's layer is 6 * cube + face. What the texture lacks must be 0. */
struct texel_address {
   uint32_t x, y, z, layer, level, sample;
};

/* nullptr if any part of the address is out of bounds. */
uint8_t *texture_locate(const struct texture *texture, struct texel_address address);

/* Out of bounds, a fetch gives zero, with alpha 1 if the format has none, and a store
 * is dropped.
 */
union texel texture_fetch(const struct texture *texture, struct texel_address address);
void texture_store(const struct texture *texture, struct texel_address address,
                   union texel texel);

/* Sampling */

enum sampler_wrap {
   WRAP_CLAMP_TO_EDGE,
   WRAP_REPEAT,
   WRAP_MIRRORED_REPEAT,
   WRAP_CLAMP_TO_BORDER,
   WRAP_MIRROR_CLAMP_TO_EDGE,
};

enum sampler_filter {
   FILTER_NEAREST,
   FILTER_LINEAR,
};

enum sampler_mip {
   MIP_NONE, /* always the first level */
   MIP_NEAREST,
   MIP_LINEAR,
};

/* Passes if `reference OP texel`. */
enum sampler_compare {
   SAMPLER_NEVER,
   SAMPLER_LESS,
   SAMPLER_EQUAL,
   SAMPLER_LESS_EQUAL,
   SAMPLER_GREATER,
   SAMPLER_NOT_EQUAL,
   SAMPLER_GREATER_EQUAL,
   SAMPLER_ALWAYS,
};

bool sampler_compare(enum sampler_compare function, float a, float b);

enum sampler_border {
   BORDER_TRANSPARENT_BLACK,
   BORDER_OPAQUE_BLACK,
   BORDER_OPAQUE_WHITE,
};

enum sampler_reduction {
   REDUCTION_AVERAGE,
   REDUCTION_MIN,
   REDUCTION_MAX,
};

/* The three levels of detail are rounded down to 1/256, as a descriptor holds them.
 * Anisotropy is not modelled.
 */
struct sampler {
   enum sampler_wrap wrap[3];
   enum sampler_filter mag, min;
   enum sampler_mip mip;
   enum sampler_compare compare;
   enum sampler_border border;
   enum sampler_reduction reduction;
   bool pixel_coordinates;
   float min_lod, max_lod, lod_bias;
};

struct texture_lookup {
   float coord[3]; /* a direction, for a cube */
   uint32_t layer; /* in a cube array, the cube; clamped to the last */
   int offset[3];  /* texels */
   float lod;      /* explicit, or texture_lod() plus the shader's bias */
   bool compare;   /* the result is then the filtered test, in channel 0 */
   float reference;
};

/* The level of detail for these derivatives of `coord`, before any bias or clamp. */
float texture_lod(const struct texture *texture, const struct sampler *sampler,
                  const float coord[3], const float dx[3], const float dy[3]);

/* `lod` after the sampler's bias and clamps, within the levels that it can reach. */
float texture_clamp_lod(const struct texture *texture, const struct sampler *sampler,
                        float lod);

/* Coordinates snap to 1/256 of a texel. Cubes filter across their seams. Integer formats
 * are never filtered.
 */
union texel texture_sample(const struct texture *texture, const struct sampler *sampler,
                           const struct texture_lookup *lookup);

/* One channel of the first level's four texels that a linear filter would take, in the
 * order (-,+) (+,+) (+,-) (-,-).
 */
union texel texture_gather(const struct texture *texture, const struct sampler *sampler,
                           const struct texture_lookup *lookup, unsigned channel);
