/* Buffers, textures and samplers. */
#include "util/u_math.h"

#include "maker.h"

#define MAX_TEXTURES 256
#define MAX_SAMPLERS 64
#define MAX_CONSTANT_BYTES (1u << 20)

enum float_format
format_of(enum airlift_scalar scalar)
{
   return scalar == AIRLIFT_FLOAT    ? FORMAT_FLOAT
          : scalar == AIRLIFT_HALF   ? FORMAT_HALF
          : scalar == AIRLIFT_BFLOAT ? FORMAT_BFLOAT
                                     : FORMAT_NONE;
}

static unsigned
style_of(struct maker *m, uint64_t key, bool of_floats, sources_t *sources)
{
   /* Bits come first, and become indices where they turn out to be used as such. */
   int first = mix(m->recipe->seed, key) % 2 ? (int)(mix(key, m->recipe->seed) % 2) : -1;
   return (unsigned)(of_floats ? recipe_knob(m->recipe, key, KNOB_FLOATS, FLOAT_STYLES,
                                             -1, sources)
                               : recipe_knob(m->recipe, key, KNOB_INTEGERS,
                                             INTEGER_STYLES, first, sources));
}

static double
element_float(const struct maker *m, uint64_t key, unsigned style,
              enum float_format format, uint64_t index)
{
   return make_float(style, format, oracle_traits(m->subject->oracle)->fast_math,
                     mix(m->recipe->seed, key), index);
}

static uint32_t
styled_word(const struct maker *m, uint64_t key, unsigned style, struct air_numeric type,
            uint64_t index)
{
   if (format_of(type.scalar))
      return fui((float)element_float(m, key, style, format_of(type.scalar), index));

   unsigned bits = type.scalar == AIRLIFT_BOOL ? 1 : CLAMP(8 * type.scalar_bytes, 8, 32);
   uint64_t value =
      make_integer(style, bits, mix(m->recipe->seed, key), index) & BITFIELD_MASK(bits);
   return air_scalar_is_signed(type.scalar) ? util_sign_extend(value, bits) : value;
}

uint32_t
make_word(struct maker *m, uint64_t key, struct air_numeric type, uint64_t index,
          sources_t *sources)
{
   return styled_word(m, key, style_of(m, key, format_of(type.scalar), sources), type,
                      index);
}

static const char *
resource_name(struct maker *m, const char *noun, const struct air_variable *variable)
{
   if (!variable)
      return "an indirect buffer";
   return *variable->name ? ralloc_asprintf(m->trial, "%s `%s`", noun, variable->name)
                          : ralloc_asprintf(m->trial, "%s %u", noun, variable->index);
}

static uint64_t
add_buffer(struct maker *m, const struct air_variable *variable, uint64_t key)
{
   unsigned number = m->buffer_count;
   if (number == ORACLE_MAX_BUFFERS)
      return 0;

   enum air_space space = variable ? variable->space : AIR_SPACE_DEVICE;
   bool writable = !variable || space == AIR_SPACE_THREADGROUP ||
                   (space == AIR_SPACE_DEVICE && variable->access != AIRLIFT_ACCESS_READ);

   /* A device reference is often to a struct that ends in an array of open length. */
   unsigned limit = space == AIR_SPACE_THREADGROUP ? m->subject->free_threadgroup_bytes
                    : space == AIR_SPACE_CONSTANT
                       ? variable->buffer_size ?: MAX_CONSTANT_BYTES
                       : ORACLE_MAX_BUFFER_BYTES;

   m->buffers[m->buffer_count++] =
      (struct made_buffer){variable, resource_name(m, "buffer", variable), key};
   oracle_add_buffer(m->subject->oracle, SIM_BUFFER_ADDRESS(number), space, writable,
                     limit);
   return SIM_BUFFER_ADDRESS(number);
}

/* Its knob lets a repair ask for another texture or sampler. */
static uint64_t
resource_seed(struct maker *m, uint64_t key, sources_t *sources)
{
   return mix(m->recipe->seed + key, choose(m, key, 1024, sources));
}

static bool
format_suits(const struct texture_format *format, const struct air_variable *variable)
{
   struct air_numeric texel = variable->numeric;
   if (format->depth != variable->shape.depth)
      return false;
   if (format_of(texel.scalar)) {
      return !texture_format_is_integer(format) &&
             (format->kind != TEXEL_SRGB || variable->access <= AIRLIFT_ACCESS_READ);
   }
   return format->kind ==
             (air_scalar_is_signed(texel.scalar) ? TEXEL_SINT : TEXEL_UINT) &&
          format->channel_bytes <= texel.scalar_bytes;
}

/* Mostly one with all four channels. Atomics need one with a single word. */
static const struct texture_format *
pick_format(const struct air_variable *variable, uint64_t *random)
{
   bool wants_word =
      variable->access == AIRLIFT_ACCESS_READ_WRITE && random_below(random, 2);
   const struct texture_format *picked = texture_formats;
   unsigned total = 0;

   for (const struct texture_format *format = texture_formats; format->name; format++) {
      bool is_word = format->channels == 1 && format->channel_bytes == 4;
      unsigned weight = wants_word && is_word ? 1000 : format->channels == 4 ? 12 : 1;
      if (format_suits(format, variable) &&
          random_below(random, total += weight) < weight)
         picked = format;
   }
   return picked;
}

static struct texture
pick_texture(const struct air_variable *variable, uint64_t *random)
{
   static const enum texture_dimension dimensions[] = {
      [AIRLIFT_1D] = TEXTURE_1D,
      [AIRLIFT_2D] = TEXTURE_2D,
      [AIRLIFT_3D] = TEXTURE_3D,
      [AIRLIFT_CUBE] = TEXTURE_CUBE,
      [AIRLIFT_TEXEL_BUFFER] = TEXTURE_BUFFER,
   };
   struct air_shape shape = variable->shape;
   bool is_line =
      shape.dimension == AIRLIFT_1D || shape.dimension == AIRLIFT_TEXEL_BUFFER;
   struct texture texture = {
      .format = pick_format(variable, random),
      .dimension = dimensions[shape.dimension],
      .array = shape.array,
      .width = (unsigned)random_of(random, 4, 5, 8, 8, 16, 19, 32) * (is_line ? 8 : 1),
      .height = is_line ? 1 : (unsigned)random_of(random, 3, 4, 8, 8, 12),
      .depth = shape.dimension == AIRLIFT_3D ? 2 + random_below(random, 3) : 1,
      .layers = shape.array ? 2 + random_below(random, 2) : 1,
      .samples = shape.multisample ? 2 << random_below(random, 2) : 1,
   };
   if (shape.dimension == AIRLIFT_CUBE) {
      texture.width = texture.height;
      texture.layers *= 6;
   }
   texture.levels = is_line || shape.multisample || !random_below(random, 4)
                       ? 1
                       : 1 + util_logbase2(MAX2(texture.width, texture.height));
   return texture;
}

static uint64_t
add_texture(struct maker *m, const struct air_variable *variable, uint64_t key,
            sources_t *sources)
{
   uint64_t random = resource_seed(m, key, sources);
   if (m->texture_count == MAX_TEXTURES ||
       (oracle_traits(m->subject->oracle)->tests_for_null && !random_below(&random, 4)))
      return 0;

   struct area *area = util_dynarray_grow(&m->trial->areas, struct area, 1);
   *area = (struct area){resource_name(m, "texture", variable), .kind = AIR_TEXTURE,
                         .number = m->texture_count++};
   struct texture *texture = &area->texture;
   *texture = pick_texture(variable, &random);
   texture->data = area_allocate(m->trial, area, texture_bytes(texture));

   /* Formats that clamp would lose half of signed data. */
   const struct texture_format *format = texture->format;
   unsigned style = style_of(m, key, format_of(variable->numeric.scalar), sources);
   if (format->kind == TEXEL_UNORM || format->kind == TEXEL_SRGB)
      style = style == FLOATS_SIGNED ? FLOATS_UNIT : style;
   struct air_numeric type = variable->numeric;
   type.scalar_bytes = format->channel_bytes;

   for (size_t at = 0; at < area->size; at += texture_format_bytes(format)) {
      union texel texel = {0};
      for (unsigned i = 0; i < format->channels; i++)
         texel.u[i] = styled_word(m, key, style, type, at / format->channel_bytes + i);
      texel_encode(format, texel, texture->data + at);
      m->steps += 4ull * format->channels;
   }

   uint64_t handle = SIM_TEXTURE_HANDLE(area->number);
   oracle_add_texture(m->subject->oracle, handle, texture,
                      variable->access >= AIRLIFT_ACCESS_WRITE);
   return handle;
}

static uint64_t
add_sampler(struct maker *m, uint64_t key, sources_t *sources)
{
   uint64_t random = resource_seed(m, key, sources);
   struct sampler sampler = {.max_lod = TEXTURE_MAX_LEVELS};
   for (unsigned i = 0; i < 3; i++)
      sampler.wrap[i] = random_below(&random, WRAP_MIRROR_CLAMP_TO_EDGE + 1);
   sampler.mag = random_below(&random, 3) ? FILTER_LINEAR : FILTER_NEAREST;
   sampler.min = random_below(&random, 4) ? sampler.mag : !sampler.mag;
   sampler.mip = random_below(&random, MIP_LINEAR + 1);
   sampler.compare = random_below(&random, 2) ? SAMPLER_LESS : random_below(&random, 8);
   sampler.border = random_below(&random, BORDER_OPAQUE_WHITE + 1);

   unsigned number = util_dynarray_num_elements(&m->trial->samplers, struct sampler);
   if (number == MAX_SAMPLERS)
      return 0;
   util_dynarray_append(&m->trial->samplers, sampler);
   oracle_add_sampler(m->subject->oracle, SIM_SAMPLER_HANDLE(number), &sampler);
   return SIM_SAMPLER_HANDLE(number);
}

uint64_t
make_resource(struct maker *m, const struct air_variable *variable, uint64_t key,
              sources_t *sources)
{
   if (variable && variable->kind == AIR_TEXTURE)
      return add_texture(m, variable, key, sources);
   if (variable && variable->kind == AIR_SAMPLER)
      return add_sampler(m, key, sources);
   return add_buffer(m, variable, key);
}

/* What the metadata declares at a byte of a buffer. */
struct declared {
   struct air_numeric numeric; /* without lanes if nothing is known */
   const struct air_variable *resource;
   unsigned within; /* the byte's offset in the member */
};

static struct declared
declared_at(const struct air_variable *buffer, unsigned offset)
{
   if (!buffer || !buffer->element_size)
      return (struct declared){0};

   struct declared found = {buffer->numeric, nullptr, offset % buffer->element_size};
   const struct air_member *members = buffer->members;
   for (unsigned i = 0, count = buffer->member_count; i < count;) {
      const struct air_member *member = &members[i++];
      unsigned size = member->element_size * MAX2(member->array_length, 1);
      if (found.within - member->offset >= size)
         continue;

      found.within = (found.within - member->offset) % member->element_size;
      if (member->resource && member->resource->kind != AIR_INDIRECT_CONSTANT) {
         found.resource = member->resource;
         break;
      }
      if (!member->member_count)
         found.numeric = air_parse_numeric(member->type_name);
      members = member->members;
      count = member->member_count;
      i = 0;
   }
   return found;
}

/* A float is what the load says it is. Else the metadata knows more, where it has a
 * float or a bool, or where the load says nothing.
 */
static struct leaf
type_to_make(const struct oracle_read *read, struct declared declared)
{
   struct air_numeric numeric = declared.numeric;
   bool is_telling = format_of(numeric.scalar) || numeric.scalar == AIRLIFT_BOOL;
   if (numeric.lanes && !read->type.format && (is_telling || !read->typed)) {
      return (struct leaf){
         .offset = read->type.offset - declared.within % numeric.scalar_bytes,
         .bits = numeric.scalar == AIRLIFT_BOOL ? 1 : 8 * numeric.scalar_bytes,
         .format = format_of(numeric.scalar),
      };
   }
   return (struct leaf){read->type.offset, read->boolean ? 1 : read->type.bits,
                        read->type.format};
}

/* Parameters are sizes, strides, flags and scales. Each has its own knob, while data has
 * one for a whole buffer.
 */
static bool
is_parameter(const struct air_variable *buffer, const struct oracle_read *read,
             struct leaf type, struct declared declared)
{
   if (!buffer || declared.numeric.columns > 1)
      return false;
   if (buffer->space != AIR_SPACE_CONSTANT) {
      return read->fixed && type.offset < 256 && buffer->access == AIRLIFT_ACCESS_READ &&
             (type.bits >= 32 || buffer->buffer_size);
   }
   return type.offset < 2048 &&
          (read->fixed ||
           (!type.format && type.offset < MAX2(64, MIN2(buffer->element_size, 512))));
}

struct oracle_fill
fill_buffer(void *maker, const struct oracle_read *read)
{
   struct maker *m = maker;
   struct made_buffer *buffer = &m->buffers[read->buffer];
   struct declared declared = declared_at(buffer->variable, read->type.offset);

   if (declared.resource || read->type.pointer) {
      unsigned offset = read->type.offset - (declared.resource ? declared.within % 8 : 0);
      struct oracle_fill fill = {offset, 8};
      fill.bits =
         make_resource(m, declared.resource, mix(buffer->key, offset), &fill.sources);
      return fill;
   }

   struct leaf type = type_to_make(read, declared);
   struct oracle_fill fill = {type.offset, leaf_bytes(type)};
   if (is_parameter(buffer->variable, read, type, declared)) {
      enum knob_kind kind = type.format      ? KNOB_FLOAT
                            : type.bits == 1 ? KNOB_CHOICE
                                             : KNOB_INTEGER;
      double value = recipe_knob(m->recipe, mix(buffer->key, type.offset), kind,
                                 type.bits == 1 ? 2 : type.bits, -1, &fill.sources);
      fill.bits =
         type.format ? float_encode(value, type.format) : (uint64_t)(int64_t)value;
      return fill;
   }

   bool is_float = type.format;
   if (!buffer->style_sources[is_float])
      buffer->styles[is_float] =
         style_of(m, buffer->key, is_float, &buffer->style_sources[is_float]);
   unsigned style = buffer->styles[is_float], index = buffer->made++;

   fill.sources = buffer->style_sources[is_float];
   fill.bits =
      is_float
         ? float_encode(element_float(m, buffer->key, style, type.format, index),
                        type.format)
         : make_integer(style, type.bits, mix(m->recipe->seed, buffer->key), index) &
              BITFIELD64_MASK(type.bits);
   return fill;
}
