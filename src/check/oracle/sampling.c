/* Sampling, comparing and gathering. The filtering itself is texture.h's. */
#include "texture_call.h"

void
oracle_add_sampler(struct oracle *o, uint64_t handle, const struct sampler *sampler)
{
   util_dynarray_append(&o->samplers, ((struct bound_sampler){handle, *sampler}));
}

/* A constexpr sampler's one or two words. */
static struct sampler
constant_sampler(uint64_t state, uint64_t bias, bool may_clamp_to_zero)
{
   static const enum sampler_wrap wraps[8] = {
      WRAP_CLAMP_TO_BORDER, WRAP_CLAMP_TO_EDGE,   WRAP_REPEAT,
      WRAP_MIRRORED_REPEAT, WRAP_CLAMP_TO_BORDER,
   };
   static const enum sampler_compare compares[8] = {
      SAMPLER_NEVER,         SAMPLER_LESS,  SAMPLER_LESS_EQUAL, SAMPLER_GREATER,
      SAMPLER_GREATER_EQUAL, SAMPLER_EQUAL, SAMPLER_NOT_EQUAL,  SAMPLER_ALWAYS,
   };
   float max_lod = (float)float_decode(state >> 40 & 0xffff, FORMAT_HALF);
   return (struct sampler){
      .wrap = {wraps[state & 7], wraps[state >> 3 & 7], wraps[state >> 6 & 7]},
      .mag = state >> 9 & 1,
      .min = state >> 11 & 1,
      .mip = state >> 13 & 3,
      .pixel_coordinates = state >> 15 & 1,
      .compare = compares[state >> 16 & 7],
      .min_lod = (float)float_decode(state >> 24 & 0xffff, FORMAT_HALF),
      .max_lod = max_lod > 0 || may_clamp_to_zero ? max_lod : TEXTURE_MAX_LEVELS,
      .border = state >> 56 & 3,
      .reduction = state >> 58 & 3,
      .lod_bias = (float)float_decode(bias & 0xffff, FORMAT_HALF),
   };
}

static struct sampler
sampler_of(struct warp *w, const struct op *op, unsigned lane)
{
   const struct oracle *o = w->oracle;
   uint64_t handle = certain(w, op, operand_reg(op, 1, 0), lane);
   util_dynarray_foreach (&o->samplers, struct bound_sampler, bound) {
      if (bound->handle == handle)
         return bound->sampler;
   }

   /* In AIR 1 the handle is the state itself. Later it points at it. */
   uint64_t words[2] = {handle};
   const struct region *region = region_at(o, handle);
   if (region && region->contents)
      memcpy(words, region->contents, MIN2(region->limit, sizeof(words)));
   else if (!(handle >> 63))
      fault(w, op, ORACLE_OUT_OF_BOUNDS, 0);
   return constant_sampler(words[0], words[1], o->module->version_major > 1);
}

enum {
   SAMPLE,
   GATHER,
   CLAMPED_LOD,
   UNCLAMPED_LOD
};

static bool
prepare(void *context, struct op *op, const char *name)
{
   struct texture_call *call = texture_call_new(context, op, name);
   bool is_query = op->row->data >= CLAMPED_LOD;
   unsigned next = 2, count = op->operand_count;

   next += next < count && !operand_type(op, next).format; /* a depth format */
   call->coord = next++;
   if (is_query)
      return next <= count;

   call->layer = call->shape.array ? next++ : 0;
   call->reference = strstr(name, "_compare_") ? next++ : 0;
   if (strstr(name, "_grad")) {
      call->gradients = next;
      next += 2;
      call->min_lod = next < count && operand_type(op, next).format ? next++ : 0;
   }
   if (call->shape.dimension != AIRLIFT_CUBE) {
      call->offset = next + 1;
      next += 2;
   }

   if (op->row->data == GATHER) {
      call->channel = call->shape.depth ? 0 : next++;
   } else if (!call->gradients) {
      call->is_explicit = next++;
      call->lod = next++;
      call->min_lod = next < count && operand_type(op, next).format ? next++ : 0;
   }
   return next <= count;
}

/* One lane's lookup. */
struct probe_point {
   const struct op *op;
   const struct texture *texture;
   struct sampler sampler;
   struct texture_lookup lookup;
   unsigned channel;
};

typedef union texel texel_at(const struct probe_point *point, const float *x);

/* The value at x, and the furthest that it is from those at the corners of x's intervals.
 */
static union texel
explore(struct warp *w, const struct probe_point *point, texel_at *function,
        const struct number *x, unsigned count, double errors[4])
{
   float at[9];
   unsigned inexact = 0;
   bool is_defined = true;
   for (unsigned i = 0; i < count; i++) {
      at[i] = (float)x[i].value;
      inexact |= (x[i].error > 0) << i;
      is_defined &= isfinite(x[i].error) && !isnan(x[i].value);
   }
   for (unsigned i = 0; i < 4; i++)
      errors[i] = is_defined ? 0 : INFINITY;
   if (!is_defined)
      return (union texel){0};

   union texel centre = function(point, at);
   for (unsigned corner = 0; inexact && corner <= inexact; corner++) {
      if (corner & ~inexact)
         continue;
      for (unsigned i = 0; i < count; i++)
         at[i] = (float)number_end(x[i], corner >> i & 1);

      union texel other = function(point, at);
      for (unsigned i = 0; i < 4; i++) {
         if (other.u[i] != centre.u[i]) {
            double distance = fabs((double)other.f[i] - centre.f[i]);
            errors[i] = point->op->type.format && distance < INFINITY
                           ? fmax(errors[i], distance)
                           : INFINITY;
         }
      }
      w->oracle->status.steps += 16;
   }
   return centre;
}

static struct number
float_operand(const struct warp *w, const struct op *op, unsigned operand,
              unsigned component, unsigned lane)
{
   return operand ? number_of(operand_cell(w, op, operand, component, lane),
                              operand_type(op, operand).format)
                  : (struct number){0};
}

/* x is dx and dy. No texture has levels beyond the clamp. */
static union texel
lod_at(const struct probe_point *point, const float *x)
{
   float lod =
      texture_lod(point->texture, &point->sampler, point->lookup.coord, x, x + 3);
   return (union texel){.f = {fmaxf(lod, -64)}};
}

/* Before any bias. As in hardware, a quad has one level of detail. */
static struct number
derived_lod(struct warp *w, const struct probe_point *point, unsigned lane)
{
   const struct op *op = point->op;
   const struct texture_call *call = op->data;
   if (!call->gradients && w->oracle->entry->stage != AIR_FRAGMENT)
      return (struct number){0};

   struct number slopes[6] = {0};
   for (unsigned axis = 0; axis < 2; axis++) {
      for (unsigned i = 0; i < call->dimensions; i++) {
         slopes[3 * axis + i] = call->gradients
                                   ? float_operand(w, op, call->gradients + axis, i, lane)
                                   : quad_derivative(w, operand_reg(op, call->coord, i),
                                                     FORMAT_FLOAT, 0, lane & ~3u, axis);
      }
   }

   /* The level is a float, whatever the texels are. */
   struct op as_float = *op;
   struct probe_point at = *point;
   as_float.type.format = FORMAT_FLOAT;
   at.op = &as_float;

   double errors[4];
   double lod = explore(w, &at, lod_at, slopes, 6, errors).f[0];
   return (struct number){lod, errors[0] +
                                  (call->shape.dimension == AIRLIFT_CUBE ? 0x1p-10 : 0)};
}

/* The level of detail, within the range in which it makes a difference. */
static struct number
sampled_lod(struct warp *w, const struct probe_point *point, unsigned lane)
{
   const struct op *op = point->op;
   const struct texture_call *call = op->data;
   const struct sampler *sampler = &point->sampler;
   if (op->row->data == GATHER ||
       (sampler->min == sampler->mag &&
        (point->texture->levels == 1 || sampler->mip == MIP_NONE)))
      return (struct number){0};

   struct number lod = float_operand(w, op, call->lod, 0, lane);
   if (!call->is_explicit ||
       !certain(w, op, operand_reg(op, call->is_explicit, 0), lane)) {
      struct number derived = derived_lod(w, point, lane);
      lod.value = (float)(lod.value + derived.value);
      lod.error += derived.error + (lod.error + derived.error ? 0x1p-18 : 0);
   }

   /* AIR writes a constant 0 for no clamp. */
   struct number floor = {-1 - sampler->lod_bias};
   if (call->min_lod && !LLVMIsNull(LLVMGetOperand(op->instruction, call->min_lod)))
      floor = float_operand(w, op, call->min_lod, 0, lane);

   double ceiling = point->texture->levels - (double)sampler->lod_bias;
   /* Metal does not say whether a clamp beyond the last level chooses the filter. */
   double least = fmin(number_end(floor, false), point->texture->levels - 1);
   double low = fmin(fmax(number_end(lod, false), least), ceiling);
   double high = fmin(fmax(number_end(lod, true), number_end(floor, true)), ceiling);
   bool is_known = (high - low < 1 || low >= point->texture->levels - 1) &&
                   !isnan(lod.value + floor.value);
   return (struct number){(low + high) / 2, is_known ? (high - low) / 2 : INFINITY};
}

/* x is the coordinate, the level of detail and the reference. */
static union texel
sample_at(const struct probe_point *point, const float *x)
{
   struct texture_lookup lookup = point->lookup;
   memcpy(lookup.coord, x, sizeof(lookup.coord));
   lookup.lod = x[3];
   lookup.reference = x[4];
   return point->op->row->data == GATHER
             ? texture_gather(point->texture, &point->sampler, &lookup, point->channel)
             : texture_sample(point->texture, &point->sampler, &lookup);
}

/* Also fills in the coordinate. One that is in doubt by half a texel is undefined: its
 * corners no longer bound what lies between them.
 */
static struct probe_point
point_of(struct warp *w, const struct op *op, unsigned lane, struct number coord[3])
{
   const struct texture_call *call = op->data;
   struct probe_point point = {
      .op = op,
      .texture = &texture_of(w, op, lane)->texture,
      .sampler = sampler_of(w, op, lane),
      .lookup.compare = call->reference,
   };
   if (call->layer)
      point.lookup.layer = certain(w, op, operand_reg(op, call->layer, 0), lane);
   if (call->channel)
      point.channel = certain(w, op, operand_reg(op, call->channel, 0), lane) % 4;

   double reach = 0;
   for (unsigned i = 0; i < call->dimensions; i++) {
      coord[i] = float_operand(w, op, call->coord, i, lane);
      point.lookup.coord[i] = (float)coord[i].value;
      reach = fmax(reach, fabs(coord[i].value));
      if (call->offset) {
         int64_t offset =
            util_sign_extend(certain(w, op, operand_reg(op, call->offset, i), lane),
                             operand_type(op, call->offset).bits);
         coord[i].error += offset < -8 || offset > 7 ? INFINITY : 0;
         point.lookup.offset[i] = (int)CLAMP(offset, -8, 7);
      }
   }

   const struct texture *texture = point.texture;
   double texels = point.sampler.pixel_coordinates
                      ? 1
                      : MAX3(texture->width, texture->height, texture->depth);
   if (call->shape.dimension == AIRLIFT_CUBE)
      texels /= reach;
   for (unsigned i = 0; i < call->dimensions; i++) {
      if (!(coord[i].error * texels < 0.5) || isinf(coord[i].value))
         coord[i].error = INFINITY;
   }
   return point;
}

/* Each of two blended levels rounds the coordinate in steps of its own. Those can cancel
 * at the corners and not between them, so the levels are also explored apart.
 */
static void
widen_between_levels(struct warp *w, const struct probe_point *point,
                     const struct number x[5], double errors[4])
{
   float lod = texture_clamp_lod(point->texture, &point->sampler, (float)x[3].value);
   double weights[2] = {ceilf(lod) - lod, lod - floorf(lod)}, sum[4], part[4];
   if (point->sampler.mip != MIP_LINEAR || !point->op->type.format || weights[1] == 0 ||
       x[0].error + x[1].error + x[2].error == 0)
      return;

   struct number in_place[5] = {{x[0].value}, {x[1].value}, {x[2].value}, x[3], x[4]};
   struct number on_level[5] = {x[0], x[1], x[2], {0}, {x[4].value}};
   struct probe_point level = *point;
   level.sampler.mag = level.sampler.min;

   explore(w, point, sample_at, in_place, 5, sum);
   for (unsigned i = 0; i < 2; i++) {
      level.sampler.min_lod = level.sampler.max_lod = floorf(lod) + (float)i;
      explore(w, &level, sample_at, on_level, 5, part);
      for (unsigned c = 0; c < 4; c++)
         sum[c] += weights[i] * part[c];
   }
   for (unsigned c = 0; c < 4; c++)
      errors[c] = fmax(errors[c], sum[c]);
}

TEXELS(sample)
{
   const struct texture_call *call = op->data;
   struct number x[5] = {0};
   struct probe_point point = point_of(w, op, lane, x);
   x[3] = sampled_lod(w, &point, lane);
   x[4] = float_operand(w, op, call->reference, 0, lane);

   double errors[4];
   union texel texel = explore(w, &point, sample_at, x, ARRAY_SIZE(x), errors);
   widen_between_levels(w, &point, x, errors);
   for (unsigned i = 0; i < 4; i++)
      result[i] = texel_cell(op, texel, i, errors[i]);
}

/* Hardware keeps a level of detail in steps of 1/256. */
TEXELS(query_lod)
{
   struct number coord[3] = {0};
   struct probe_point point = point_of(w, op, lane, coord);
   struct number lod = derived_lod(w, &point, lane);

   if (op->row->data == CLAMPED_LOD)
      lod.value = texture_clamp_lod(point.texture, &point.sampler, (float)lod.value);
   else
      lod.value += point.sampler.lod_bias;
   lod.error += fabs(lod.value) < 16 ? 0x1p-7 : INFINITY;
   result[0] = number_cell(lod, op->type.format);
}

const struct row sampling_rows[] = {
   {"sample_", .run = run_sample, .prepare = prepare, .data = SAMPLE},
   {"gather_", .run = run_sample, .prepare = prepare, .data = GATHER},
   {"calculate_clamped_lod_", .run = run_query_lod, .prepare = prepare,
    .data = CLAMPED_LOD},
   {"calculate_unclamped_lod_", .run = run_query_lod, .prepare = prepare,
    .data = UNCLAMPED_LOD},
   {0},
};
