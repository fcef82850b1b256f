/* What sampling and texel access share. */
#pragma once

#include "number.h"

/* Which operand plays each part in a texture call. 0, the texture's own, means none. */
struct texture_call {
   struct air_shape shape;
   unsigned dimensions; /* of the coordinate */
   uint8_t sampler, coord, face, layer, offset, sample, lod, texel;
   uint8_t reference, is_explicit, gradients, min_lod, channel;
   const struct row *atomic;
};

/* Reads the shape from the name, and makes the call op's data. */
struct texture_call *texture_call_new(void *context, struct op *op, const char *name);

/* It is a fault if the handle is null or unknown. */
struct bound_texture *texture_of(struct warp *w, const struct op *op, unsigned lane);

/* Puts one channel of a texel, and its error, in the type of the call's result. */
struct cell texel_cell(const struct op *op, union texel texel, unsigned channel,
                       double error);

typedef void texel_function(struct warp *w, const struct op *op, unsigned lane,
                            struct cell result[4], sources_t *sources);

/* Runs `function` for each lane, and writes the result with its residency code. */
void run_texels(struct warp *w, const struct op *op, texel_function *function);

/* Starts the definition of a texel_function, and makes run_NAME() from it. */
#define TEXELS(name)                                                    \
   static texel_function name;                                          \
   static void run_##name(struct warp *w, const struct op *op)          \
   {                                                                    \
      run_texels(w, op, name);                                          \
   }                                                                    \
   static void name(struct warp *w, const struct op *op, unsigned lane, \
                    struct cell result[4], sources_t *sources)
