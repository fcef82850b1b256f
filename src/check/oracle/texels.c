/* Textures without a sampler: queries, reads, writes and atomics. */
#include "texture_call.h"

void
oracle_add_texture(struct oracle *o, uint64_t handle, const struct texture *texture,
                   bool writable)
{
   struct bound_texture *bound = ralloc(o, struct bound_texture);
   *bound = (struct bound_texture){
      .handle = handle,
      .texture = *texture,
      .region = {.space = AIR_SPACE_DEVICE,
                 .extent = texture_bytes(texture),
                 .writable = writable,
                 .shared = writable,
                 .buffer = -1,
                 .contents = texture->data},
   };
   util_dynarray_init(&bound->region.chapters, bound);
   util_dynarray_append(&o->textures, bound);
}

const struct region *
oracle_texture(const struct oracle *o, unsigned number)
{
   return &(*util_dynarray_element(&o->textures, struct bound_texture *, number))->region;
}

struct bound_texture *
texture_of(struct warp *w, const struct op *op, unsigned lane)
{
   uint64_t handle = certain(w, op, operand_reg(op, 0, 0), lane);
   util_dynarray_foreach (&w->oracle->textures, struct bound_texture *, bound) {
      if ((*bound)->handle == handle)
         return *bound;
   }
   fault(w, op, ORACLE_OUT_OF_BOUNDS, operand_sources(w, op));
}

struct texture_call *
texture_call_new(void *context, struct op *op, const char *name)
{
   struct texture_call *call = rzalloc(context, struct texture_call);
   enum airlift_dimension dimension = strstr(name, "_buffer") ? AIRLIFT_TEXEL_BUFFER
                                      : strstr(name, "_cube") ? AIRLIFT_CUBE
                                      : strstr(name, "_3d")   ? AIRLIFT_3D
                                      : strstr(name, "_2d")   ? AIRLIFT_2D
                                                              : AIRLIFT_1D;
   call->shape = (struct air_shape){
      .dimension = dimension,
      .array = strstr(name, "_array"),
      .multisample = strstr(name, "_ms"),
      .depth = !strstr(name, "_texture_"),
   };
   call->dimensions = dimension == AIRLIFT_TEXEL_BUFFER ? 1 : MIN2(dimension + 1, 3);
   op->data = call;
   return call;
}

struct cell
texel_cell(const struct op *op, union texel texel, unsigned channel, double error)
{
   enum float_format format = op->type.format;
   if (!format)
      return error ? undefined(op->type.bits)
                   : known(texel.u[channel] & BITFIELD_MASK(op->type.bits));

   struct number x = {.value = texel.f[channel], .error = error};
   x.error += error ? fabs(x.value) * formats[format].epsilon : 0;
   return number_result(x, nullptr, 0, format, op->flags);
}

void
run_texels(struct warp *w, const struct op *op, texel_function *function)
{
   const struct layout *layout = op->result->layout;
   struct cell cells[4][ORACLE_LANES];
   sources_t sources = operand_sources(w, op);

   u_foreach_bit (lane, w->active) {
      struct cell result[4] = {0};
      function(w, op, lane, result, &sources);
      for (unsigned i = 0; i < 4; i++)
         cells[i][lane] = result[i];
      w->oracle->status.steps += 16;
   }

   /* No texture is sparse, and what a resident one gives as its code is not known. */
   for (unsigned i = 0; i < layout->count; i++) {
      if (i < 4 && layout->leaves[i].bits == op->type.bits)
         write_cells(w, op->result->regs[i], cells[i], sources);
   }
}

/* Queries */

enum {
   WIDTH,
   HEIGHT,
   DEPTH,
   LAYERS,
   LEVELS,
   SAMPLES
};

TEXELS(query)
{
   const struct texture *texture = &texture_of(w, op, lane)->texture;
   const struct cell *level =
      op->operand_count > 1 ? operand_cell(w, op, 1, 0, lane) : nullptr;
   if (level && (level->unknown || level->bits >= texture->levels)) {
      result[0] = undefined(op->type.bits);
      return;
   }

   unsigned facts[] = {
      [LAYERS] = texture->layers / (texture->dimension == TEXTURE_CUBE ? 6 : 1),
      [LEVELS] = texture->levels,
      [SAMPLES] = texture->samples,
   };
   texture_level_size(texture, level ? level->bits : 0, facts);
   result[0] = known(facts[op->row->data]);
}

static struct cell
is_null(const struct op *op, const struct cell *const *x)
{
   return x[0]->unknown ? undefined(1) : known(!x[0]->bits);
}

static struct cell
null_handle(const struct op *op, const struct cell *const *x)
{
   return known(0);
}

/* Single texels */

/* Takes the operands from `next` that say which texel, and returns the one after. */
static unsigned
take_place(struct texture_call *call, unsigned next, bool may_have_offset)
{
   struct air_shape shape = call->shape;
   call->coord = next++;
   call->face = shape.dimension == AIRLIFT_CUBE ? next++ : 0;
   call->layer = shape.array ? next++ : 0;
   if (may_have_offset && !shape.multisample &&
       (shape.dimension == AIRLIFT_2D || shape.dimension == AIRLIFT_3D))
      call->offset = next++;
   return next;
}

static bool
has_levels(struct air_shape shape)
{
   return !shape.multisample && shape.dimension != AIRLIFT_TEXEL_BUFFER;
}

static bool
prepare_read(void *context, struct op *op, const char *name)
{
   struct texture_call *call = texture_call_new(context, op, name);
   bool has_sampler = op->operand_count > 1 && operand_type(op, 1).pointer;
   unsigned next = take_place(call, 1 + has_sampler + call->shape.depth, has_sampler);
   call->sample = call->shape.multisample ? next++ : 0;
   call->lod = has_levels(call->shape) && next < op->operand_count ? next++ : 0;
   return next <= op->operand_count;
}

static bool
prepare_write(void *context, struct op *op, const char *name)
{
   struct texture_call *call = texture_call_new(context, op, name);
   unsigned next = take_place(call, 1, false);
   call->texel = next++;
   call->lod = has_levels(call->shape) && next < op->operand_count ? next++ : 0;
   return next <= op->operand_count;
}

/* The offset, where a version has it, is the second vector of the coordinate's length. */
static bool
prepare_atomic(void *context, struct op *op, const char *name)
{
   struct texture_call *call = texture_call_new(context, op, name);
   unsigned next = take_place(call, 1, false);
   call->texel = take_place(call, 1,
                            next < op->operand_count &&
                               op->operands[next]->layout->count == call->dimensions);

   name += strlen(strstr(name, "atomic_fetch_") ? "atomic_fetch_" : "atomic_");
   const char *end = strstr(name, "_explicit_");
   call->atomic =
      end ? atomic_operation(ralloc_strndup(context, name, end - name)) : nullptr;
   return call->atomic;
}

static uint32_t
part(struct warp *w, const struct op *op, unsigned operand, unsigned component,
     unsigned lane)
{
   return operand ? certain(w, op, operand_reg(op, operand, component), lane) : 0;
}

static struct texel_address
address_of(struct warp *w, const struct op *op, unsigned lane)
{
   const struct texture_call *call = op->data;
   uint32_t coord[3] = {0};
   for (unsigned i = 0; i < (call->face ? 2 : call->dimensions); i++) {
      coord[i] = part(w, op, call->coord, i, lane);
      if (call->offset)
         coord[i] += util_sign_extend(part(w, op, call->offset, i, lane),
                                      operand_type(op, call->offset).bits);
   }

   /* Metal promises a result for coordinates outside the texture, and no more. */
   const struct texture *texture = &texture_of(w, op, lane)->texture;
   uint32_t face = part(w, op, call->face, 0, lane);
   uint64_t layer =
      (uint64_t)part(w, op, call->layer, 0, lane) * (call->face ? 6 : 1) + face;
   uint32_t level = part(w, op, call->lod, 0, lane),
            sample = part(w, op, call->sample, 0, lane);
   if (face >= 6 || layer > INT32_MAX || level >= texture->levels ||
       sample >= texture->samples)
      fault(w, op, ORACLE_OUT_OF_BOUNDS, operand_sources(w, op));
   return (struct texel_address){coord[0], coord[1], coord[2], layer, level, sample};
}

/* Has no region if the texel is out of bounds. */
static struct place
texel_place(struct warp *w, const struct op *op, unsigned lane)
{
   struct bound_texture *bound = texture_of(w, op, lane);
   const uint8_t *texel = texture_locate(&bound->texture, address_of(w, op, lane));
   const struct texture_call *call = op->data;
   sources_t sources = 0;
   for (unsigned i = 0; i < call->dimensions; i++)
      sources |= w->regs[operand_reg(op, call->coord, i)].sources;
   return texel
             ? place_in(w, op, lane, &bound->region, texel - bound->texture.data, sources)
             : (struct place){0};
}

/* Channel `index` in memory order. */
static struct leaf
channel_type(const struct texture_format *format, unsigned index)
{
   return (struct leaf){
      .offset = index * format->channel_bytes,
      .bits = 8 * format->channel_bytes,
      .format = format->kind != TEXEL_FLOAT  ? FORMAT_NONE
                : format->channel_bytes == 2 ? FORMAT_HALF
                                             : FORMAT_FLOAT,
   };
}

static unsigned
channel_at(const struct texture_format *format, unsigned index)
{
   return format->bgra && index % 2 == 0 ? 2 - index : index;
}

TEXELS(read_texel)
{
   const struct bound_texture *bound = texture_of(w, op, lane);
   const struct texture_format *format = bound->texture.format;
   union texel texel = texture_fetch(&bound->texture, address_of(w, op, lane));
   double errors[4] = {0};

   struct place place =
      bound->region.writable ? texel_place(w, op, lane) : (struct place){0};
   if (place.region) {
      uint8_t memory[sizeof(texel)];
      for (unsigned i = 0; i < format->channels; i++) {
         struct leaf type = channel_type(format, i);
         struct cell cell = memory_load(&place, type, sources);
         memcpy(memory + type.offset, &cell.bits, format->channel_bytes);
         errors[channel_at(format, i)] = type.format ? number_of(&cell, type.format).error
                                         : cell.unknown ? INFINITY
                                                        : 0;
      }
      texel = texel_decode(format, memory);
   }
   for (unsigned i = 0; i < 4; i++)
      result[i] = texel_cell(op, texel, i, errors[i]);
}

/* What a channel holds after `value` of `type` is written to it. */
static struct cell
encoded(const struct op *op, const struct texture_format *format, unsigned index,
        const struct cell *value, struct leaf type)
{
   struct leaf stored = channel_type(format, index);
   struct number x =
      type.format ? number_operand(value, type.format, 0) : (struct number){0};
   if (type.format ? isinf(x.error) : value->unknown)
      return undefined(stored.bits);
   if (stored.format) {
      x.error += x.error ? fabs(x.value) * formats[stored.format].epsilon : 0;
      return number_result(x, nullptr, 0, stored.format, 0);
   }

   uint64_t ends[2] = {0};
   for (unsigned high = 0; high < 2; high++) {
      union texel texel = {0};
      uint8_t memory[sizeof(texel)];
      if (type.format)
         texel.f[channel_at(format, index)] = (float)number_end(x, high);
      else
         texel.u[channel_at(format, index)] =
            op->flags & OP_SIGNED ? util_sign_extend(value->bits, type.bits)
                                  : value->bits;
      texel_encode(format, texel, memory);
      memcpy(&ends[high], memory + stored.offset, format->channel_bytes);
   }
   return (struct cell){ends[0], bits_between(ends[0], ends[1])};
}

TEXELS(write_texel)
{
   const struct texture_call *call = op->data;
   const struct texture_format *format = texture_of(w, op, lane)->texture.format;
   struct place place = texel_place(w, op, lane);

   for (unsigned i = 0; place.region && i < format->channels; i++) {
      const struct cell *value =
         operand_cell(w, op, call->texel, channel_at(format, i), lane);
      memory_store(&place, channel_type(format, i),
                   encoded(op, format, i, value, operand_type(op, call->texel)),
                   *sources);
   }
}

/* On the one channel of a 32-bit format. */
TEXELS(atomic_texel)
{
   const struct texture_call *call = op->data;
   const struct texture_format *format = texture_of(w, op, lane)->texture.format;
   struct place place = texel_place(w, op, lane);
   if (!place.region || format->channels != 1 || format->channel_bytes != 4)
      fault(w, op, ORACLE_OUT_OF_BOUNDS, *sources);

   result[0] = atomic_apply(place, call->atomic, (struct leaf){.bits = 32}, lane,
                            call->texel, sources);
   result[1] = result[2] = result[3] = undefined(32);
}

const struct row texel_rows[] = {
   {"get_width_", .run = run_query, .data = WIDTH},
   {"get_height_", .run = run_query, .data = HEIGHT},
   {"get_depth_", .run = run_query, .data = DEPTH},
   {"get_array_size_", .run = run_query, .data = LAYERS},
   {"get_num_mip_levels_", .run = run_query, .data = LEVELS},
   {"get_num_samples_", .run = run_query, .data = SAMPLES},
   {"is_null_", is_null},
   {"get_null_", null_handle},
   {"get_read_sampler", null_handle},
   {"read_", .run = run_read_texel, .prepare = prepare_read},
   {"write_", .run = run_write_texel, .prepare = prepare_write},
   {"atomic_", .run = run_atomic_texel, .prepare = prepare_atomic},
   {"fence_"},
   {0},
};
