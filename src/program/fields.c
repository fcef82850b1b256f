/* Every field of a program: its key, its bounds, and when it is there. The order is that
 * of the .json.
 *
 * Archives store the fields in this order too, without keys, and users keep archives. So
 * a new field needs a new ARCHIVE_VERSION, and a test of the version here.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/bitscan.h"
#include "util/hex.h"

#include "codec.h"
#include "names.h"

constexpr uint32_t ANY = UINT32_MAX;
constexpr uint32_t LAST_SET = AIRLIFT_SET_VERTEX_UNIFORM;

/* What no chip exceeds. */
constexpr uint32_t MAX_THREADS = 2048;
constexpr uint32_t MAX_REGISTERS_VEC4 = 48;
constexpr uint32_t LAST_REGISTER = 223; /* shared ones included */
constexpr uint32_t MAX_CONSTANTS_VEC4 = 512;
constexpr uint32_t MAX_VARYING_COMPONENTS = 128;
constexpr uint32_t MAX_PRIVATE_BYTES = 1 << 20;

/* A field's name is its key. */
#define NUMBER(holder, field, most) c->number(c, #field, &(holder)->field, most)
#define FLAG(holder, field) c->flag(c, #field, &(holder)->field)
#define TEXT(holder, field) c->text(c, #field, &(holder)->field)
#define CHOICE(holder, field, names) \
   choice(c, #field, (uint32_t *)&(holder)->field, names)

/* A key that older or handwritten descriptions lack, and the code runs without. */
#define EXTRA(kind, holder, field, ...)                  \
   do {                                                  \
      if (c->has(c, #field, true))                       \
         kind(holder, field __VA_OPT__(, ) __VA_ARGS__); \
   } while (0)

/* One that is left out when it is 0. */
#define NONZERO(holder, field)                \
   do {                                       \
      if (c->has(c, #field, (holder)->field)) \
         NUMBER(holder, field, ANY);          \
   } while (0)

/* Runs the statement that follows inside an object. */
#define IN_OBJECT(key) \
   for (bool once = (c->object(c, key), true); once; c->leave(c), once = false)

/* Visits each item of a list of objects. */
#define LIST(holder, field, visit, ...)                                          \
   do {                                                                          \
      auto list = &(holder)->field;                                              \
      list->items =                                                              \
         begin_list(c, #field, list->items, &list->count, sizeof(*list->items)); \
      for (uint32_t i = 0; i < list->count; i++) {                               \
         IN_OBJECT (nullptr)                                                     \
            visit(c, &list->items[i] __VA_OPT__(, ) __VA_ARGS__);                \
      }                                                                          \
      c->leave(c);                                                               \
   } while (0)

static void
require(struct codec *c, bool condition, const char *key, const char *complaint)
{
   if (c->owner && !condition)
      c->reject(c, key, complaint);
}

static void *
begin_list(struct codec *c, const char *key, void *items, uint32_t *count, size_t size)
{
   *count = c->list(c, key, *count);
   if (c->owner && *count) {
      items = rzalloc_array_size(c->owner, size, *count);
      fail_if(!items, c->job, FAIL_TOO_LARGE, "a list of %u items does not fit in memory",
              *count);
   }
   return items;
}

static void
choice(struct codec *c, const char *key, uint32_t *value, const char *const *names)
{
   const char *name = c->owner ? nullptr : names[*value];
   c->text(c, key, &name);
   if (!c->owner)
      return;

   for (*value = 0; names[*value] && strcmp(names[*value], name) != 0;)
      ++*value;
   require(c, names[*value], key, "is not a name that this version knows");
   ralloc_free((void *)name);
}

static void
words(struct codec *c, const char *key, uint32_t *values, uint32_t count, uint32_t most)
{
   bool fits = c->list(c, key, count) == count;
   for (uint32_t i = 0; fits && i < count; i++)
      c->number(c, nullptr, &values[i], most);
   c->leave(c);
   require(c, fits, key, "has the wrong length");
}

static void
sets(struct codec *c, const char *key, uint32_t *mask)
{
   uint32_t left = *mask;
   for (uint32_t count = c->list(c, key, util_bitcount(left)); count > 0; count--) {
      uint32_t set = c->owner ? 0 : u_bit_scan(&left);
      c->number(c, nullptr, &set, LAST_SET);
      *mask |= BITFIELD_BIT(set);
   }
   c->leave(c);
}

static void
hex(struct codec *c, const char *key, uint8_t *bytes, uint32_t size)
{
   char digits[2 * AIRLIFT_MAX_CONSTANT_BYTES + 1];
   const char *text = mesa_bytes_to_hex(digits, bytes, size);
   c->text(c, key, &text);

   require(c, strlen(text) == 2 * size && strspn(text, "0123456789abcdef") == 2 * size,
           key, "is not the right number of hex digits");
   if (c->owner)
      mesa_hex_to_bytes(bytes, text, size);
}

static void
within(struct codec *c, const char *key, uint32_t start, uint32_t size, uint32_t total)
{
   require(c, (uint64_t)start + size <= total, key, "lies beyond what holds it");
}

static void
threadgroup(struct codec *c, uint32_t size[3])
{
   if (c->has(c, "threadgroup", size[0])) {
      words(c, "threadgroup", size, 3, MAX_THREADS);
      require(c, size[0] && size[1] && size[2], "threadgroup", "is empty");
   }
}

/* Machine code */

static void
registers(struct codec *c, struct airlift_registers *registers)
{
   if (c->has(c, "register", registers->first != AIRLIFT_NO_REGISTER))
      c->number(c, "register", &registers->first, LAST_REGISTER);
   else
      registers->first = AIRLIFT_NO_REGISTER;
   FLAG(registers, half);
   NUMBER(registers, mask, 15);
}

static void
port(struct codec *c, struct airlift_port *port)
{
   CHOICE(port, kind, port_names);
   if (port->kind == AIRLIFT_PORT_VARYING)
      TEXT(port, identity);
   if (port->kind == AIRLIFT_PORT_ATTRIBUTE)
      NUMBER(port, index, AIRLIFT_MAX_ATTRIBUTES - 1);
   if (port->kind == AIRLIFT_PORT_CLIP_DISTANCE)
      NUMBER(port, index, AIRLIFT_MAX_CLIP_DISTANCES - 4);
   if (port->kind == AIRLIFT_PORT_COLOR) {
      NUMBER(port, index, AIRLIFT_MAX_COLOR_TARGETS - 1);
      EXTRA(NUMBER, port, aliased_mask, 15);
   }
   registers(c, &port->registers);
}

/* The figures that the code and the statistics both have. */
static void
sizes(struct codec *c, struct airlift_code *code, uint32_t binary_size)
{
   NUMBER(code, code_bytes, binary_size);
   NUMBER(code, full_registers_vec4, MAX_REGISTERS_VEC4);
   EXTRA(NUMBER, code, half_registers_vec4, MAX_REGISTERS_VEC4);
   NUMBER(code, constants_vec4, MAX_CONSTANTS_VEC4);
   FLAG(code, early_preamble);
}

static void
immediates(struct codec *c, struct airlift_code *code)
{
   auto list = &code->immediates.words;
   NUMBER(&code->immediates, offset_vec4, MAX_CONSTANTS_VEC4);
   list->items = begin_list(c, "words", list->items, &list->count, sizeof(uint32_t));
   for (uint32_t i = 0; i < list->count; i++)
      c->number(c, nullptr, &list->items[i], ANY);
   c->leave(c);
}

static void
code(struct codec *c, struct airlift_code *code, uint32_t binary_size)
{
   NUMBER(code, offset_bytes, binary_size);
   EXTRA(NUMBER, code, padded_bytes, binary_size);
   sizes(c, code, binary_size);
   within(c, "offset_bytes", code->offset_bytes,
          MAX2(code->code_bytes, code->padded_bytes), binary_size);
   require(c, code->code_bytes && code->code_bytes % sizeof(uint64_t) == 0, "code_bytes",
           "is not a number of instructions");

   FLAG(code, merged_registers);
   NUMBER(code, branch_stack, UINT16_MAX);
   NUMBER(code, wave_lanes, 128);
   require(c, code->wave_lanes == 64 || code->wave_lanes == 128, "wave_lanes",
           "is neither 64 nor 128");
   NUMBER(code, private_bytes, MAX_PRIVATE_BYTES);
   FLAG(code, private_per_wave);

   if (c->has(c, "immediates", true)) {
      IN_OBJECT ("immediates")
         immediates(c, code);
   }
   IN_OBJECT ("bindless") {
      FLAG(&code->bindless, texture);
      FLAG(&code->bindless, sampler);
      FLAG(&code->bindless, storage);
      FLAG(&code->bindless, uniform);
   }
   LIST(code, inputs, port);
   LIST(code, outputs, port);
}

/* Bindings */

static void
declaration(struct codec *c, struct airlift_declaration *declaration)
{
   if (c->owner)
      declaration->name = declaration->type = "";
   EXTRA(TEXT, declaration, name);
   EXTRA(TEXT, declaration, type);
   EXTRA(CHOICE, declaration, presence, presence_names);
}

static void
uniform(struct codec *c, struct airlift_uniform *uniform)
{
   uniform->used = c->has(c, "uniform", uniform->used);
   if (!uniform->used)
      return;

   IN_OBJECT ("uniform") {
      NUMBER(uniform, set, LAST_SET);
      NUMBER(uniform, slot, AIRLIFT_SLOT_TABLES);
      NUMBER(uniform, read_bytes, AIRLIFT_MAX_UNIFORM_BYTES);
   }
}

static void
texture_type(struct codec *c, struct airlift_texture_type *type)
{
   EXTRA(CHOICE, type, access, access_names);
   IN_OBJECT ("shape") {
      CHOICE(type, dimension, dimension_names);
      FLAG(type, array);
      FLAG(type, multisample);
      FLAG(type, depth);
   }
   CHOICE(type, texel, scalar_names);
}

static void member(struct codec *c, struct airlift_member *self, bool has_ids);

static void
buffer_type(struct codec *c, struct airlift_buffer_type *type)
{
   EXTRA(CHOICE, type, space, space_names);
   EXTRA(CHOICE, type, access, access_names);
   NONZERO(type, size_bytes);
   NONZERO(type, element_bytes);
   if (type->element_bytes)
      NUMBER(type, align_bytes, ANY);
   FLAG(type, argument_buffer);
   if (c->has(c, "members", type->members.count))
      LIST(type, members, member, type->argument_buffer);
}

static void
member(struct codec *c, struct airlift_member *self, bool has_ids)
{
   auto resource = &self->resource;

   TEXT(self, name);
   TEXT(self, type);
   NUMBER(self, offset_bytes, ANY);
   NUMBER(self, element_bytes, ANY);
   NONZERO(self, array_length);
   if (c->has(c, "members", self->members.count))
      LIST(self, members, member, has_ids);

   if (c->has(c, "resource", resource->kind)) {
      IN_OBJECT ("resource") {
         TEXT(resource, kind);
         NUMBER(resource, id, ANY);
         NUMBER(resource, count, ANY);
         if (strcmp(resource->kind, "buffer") == 0)
            buffer_type(c, &resource->buffer);
         if (strcmp(resource->kind, "texture") == 0)
            texture_type(c, &resource->texture);
      }
   } else if (has_ids && self->members.count) {
      NUMBER(self, first_id, ANY);
   }
}

static void
buffer(struct codec *c, struct airlift_buffer *buffer, uint32_t indices)
{
   declaration(c, &buffer->declaration);
   NUMBER(buffer, index, ANY);
   FLAG(buffer, used);
   FLAG(buffer, address);
   uniform(c, &buffer->uniform);
   if (buffer->used || buffer->address || buffer->uniform.used)
      within(c, "index", buffer->index, 1, indices);
   buffer_type(c, &buffer->type);
}

static void
texture(struct codec *c, struct airlift_texture *texture)
{
   declaration(c, &texture->declaration);
   NUMBER(texture, index, ANY);
   FLAG(texture, used);
   NUMBER(texture, count, ANY);
   NUMBER(texture, slot, ANY);
   if (texture->used) {
      within(c, "index", texture->index, texture->count, AIRLIFT_MAX_TEXTURES);
      within(c, "slot", texture->slot, texture->count, AIRLIFT_FIRST_FREE_TEXTURE_SLOT);
   }
   sets(c, "sets", &texture->sets);
   texture_type(c, &texture->type);
}

static void
sampler(struct codec *c, struct airlift_sampler *sampler)
{
   declaration(c, &sampler->declaration);
   NUMBER(sampler, index, ANY);
   FLAG(sampler, used);
   NUMBER(sampler, count, ANY);
   NUMBER(sampler, slot, ANY);
   if (sampler->used) {
      within(c, "index", sampler->index, sampler->count, AIRLIFT_MAX_SAMPLERS);
      within(c, "slot", sampler->slot, sampler->count, AIRLIFT_FIRST_FREE_SAMPLER_SLOT);
   }
}

static void
constexpr_sampler(struct codec *c, struct airlift_constexpr_sampler *sampler)
{
   NUMBER(sampler, slot, AIRLIFT_FIRST_FREE_SAMPLER_SLOT - 1);
   words(c, "words", sampler->words, ARRAY_SIZE(sampler->words), ANY);
}

static void
constant(struct codec *c, struct airlift_constant *constant, uint32_t root_size)
{
   TEXT(constant, name);
   NUMBER(constant, index, ANY);
   TEXT(constant, type);
   NUMBER(constant, size_bytes, AIRLIFT_MAX_CONSTANT_BYTES);
   FLAG(constant, required);
   CHOICE(constant, state, constant_state_names);

   if (constant->state == AIRLIFT_CONSTANT_SET)
      hex(c, "value", constant->value, constant->size_bytes);
   if (constant->state == AIRLIFT_CONSTANT_DYNAMIC) {
      NUMBER(constant, value_offset_bytes, ANY);
      NUMBER(constant, defined_offset_bytes, ANY);
      within(c, "value_offset_bytes", constant->value_offset_bytes, constant->size_bytes,
             root_size);
      within(c, "defined_offset_bytes", constant->defined_offset_bytes, sizeof(uint32_t),
             root_size);
   }
}

static void
bindings(struct codec *c, struct airlift_program *program)
{
   auto tables = &program->tables;

   IN_OBJECT ("root") {
      NUMBER(&program->root, size_bytes, AIRLIFT_MAX_UNIFORM_BYTES);
      require(c, program->root.size_bytes >= sizeof(struct airlift_root), "size_bytes",
              "is less than a root buffer");
      uniform(c, &program->root.uniform);
   }
   if (c->has(c, "tables", tables->size_bytes)) {
      IN_OBJECT ("tables") {
         NUMBER(tables, offset_bytes, ANY);
         NUMBER(tables, size_bytes, ANY);
         within(c, "offset_bytes", tables->offset_bytes, tables->size_bytes,
                program->binary.size_bytes);
         FLAG(tables, address);
         uniform(c, &tables->uniform);
      }
   }

   LIST(program, function_constants, constant, program->root.size_bytes);
   LIST(program, buffers, buffer, AIRLIFT_MAX_BUFFERS);
   LIST(program, threadgroup_buffers, buffer, AIRLIFT_MAX_BUFFERS + 1);
   LIST(program, textures, texture);
   LIST(program, samplers, sampler);
   LIST(program, constexpr_samplers, constexpr_sampler);
   sets(c, "indirect_sets", &program->indirect_sets);
}

/* Stages */

static void
kernel(struct codec *c, struct airlift_kernel *kernel)
{
   NUMBER(kernel, max_threads, MAX_THREADS);
   threadgroup(c, kernel->threadgroup);
   NUMBER(kernel, threadgroup_bytes, ANY);
   FLAG(kernel, linear_dispatch);
   FLAG(kernel, splittable);
   FLAG(kernel, round_robin);

   /* Before that key, only a kernel of a fixed size could not be split. */
   kernel->splittable |= !kernel->threadgroup[0];
}

static void
attribute(struct codec *c, struct airlift_attribute *attribute)
{
   declaration(c, &attribute->declaration);
   NUMBER(attribute, index, ANY);
   FLAG(attribute, used);
   if (attribute->used)
      within(c, "index", attribute->index, 1, AIRLIFT_MAX_ATTRIBUTES);
}

static void
vertex_varying(struct codec *c, struct airlift_varying *varying)
{
   varying->kind = AIRLIFT_PORT_VARYING;
   declaration(c, &varying->declaration);
   TEXT(varying, identity);
}

static void
vertex(struct codec *c, struct airlift_vertex *vertex)
{
   LIST(vertex, attributes, attribute);
   LIST(vertex, varyings, vertex_varying);
   FLAG(vertex, invariant);
   FLAG(vertex, writes_memory);
}

static void
fragment_varying(struct codec *c, struct airlift_varying *varying)
{
   if (c->has(c, "presence", varying->kind == AIRLIFT_PORT_VARYING))
      declaration(c, &varying->declaration);
   CHOICE(varying, kind, port_names);
   if (varying->kind == AIRLIFT_PORT_VARYING) {
      TEXT(varying, identity);
      CHOICE(varying, interpolation, interpolation_names);
   }

   FLAG(varying, used);
   if (varying->used) {
      NUMBER(varying, location, MAX_VARYING_COMPONENTS);
      NUMBER(varying, components, 4);
   }
}

static void
target(struct codec *c, struct airlift_target *target)
{
   declaration(c, &target->declaration);
   bool is_absent = target->declaration.presence == AIRLIFT_ABSENT;
   NUMBER(target, index, is_absent ? ANY : AIRLIFT_MAX_COLOR_TARGETS - 1);
   NUMBER(target, blend_source, ANY);
}

static void
fetched_target(struct codec *c, struct airlift_fetched_target *target)
{
   NUMBER(target, index, AIRLIFT_MAX_COLOR_TARGETS - 1);
   NUMBER(target, slot, AIRLIFT_FIRST_FREE_TEXTURE_SLOT - 1);
}

static void
prefetch(struct codec *c, struct airlift_prefetch *prefetch)
{
   NUMBER(prefetch, texture_slot, UINT16_MAX);
   NUMBER(prefetch, sampler_slot, UINT16_MAX);
   NUMBER(prefetch, location, MAX_VARYING_COMPONENTS - 2);
   registers(c, &prefetch->registers);
}

static void
fragment(struct codec *c, struct airlift_fragment *fragment)
{
   LIST(fragment, varyings, fragment_varying);
   NUMBER(fragment, varying_components, MAX_VARYING_COMPONENTS);
   for (uint32_t i = 0; i < fragment->varyings.count; i++) {
      const struct airlift_varying *varying = &fragment->varyings.items[i];
      within(c, "varyings", varying->location, varying->components,
             fragment->varying_components);
   }
   if (c->owner)
      fragment->padded_varying_components = fragment->varying_components;
   EXTRA(NUMBER, fragment, padded_varying_components, MAX_VARYING_COMPONENTS + 4);

   LIST(fragment, targets, target);
   if (c->has(c, "depth_qualifier", fragment->depth_qualifier))
      TEXT(fragment, depth_qualifier);
   LIST(fragment, fetched_targets, fetched_target);
   LIST(fragment, prefetches, prefetch);
   if (fragment->prefetches.count)
      CHOICE(fragment, prefetch_barycentric, port_names);

   FLAG(fragment, prefetch_ends_quad);
   EXTRA(NUMBER, fragment, position_mask, 15);
   FLAG(fragment, sample_shading);
   FLAG(fragment, needs_helpers);
   FLAG(fragment, needs_full_quads);
   FLAG(fragment, discards);
   FLAG(fragment, writes_memory);
   FLAG(fragment, early_tests);
   FLAG(fragment, post_depth_coverage);
   FLAG(fragment, dual_source);
}

static void
stage(struct codec *c, struct airlift_program *program)
{
   switch (program->stage) {
   case AIRLIFT_VERTEX:
      vertex(c, &program->vertex);
      break;
   case AIRLIFT_FRAGMENT:
      fragment(c, &program->fragment);
      break;
   case AIRLIFT_KERNEL:
      kernel(c, &program->kernel);
      break;
   }
}

/* The whole */

static void
chip(struct codec *c, struct airlift_program *program)
{
   char digits[20];
   const char *id = digits;
   snprintf(digits, sizeof(digits), "0x%08" PRIx64, program->chip.id);

   TEXT(&program->chip, name);
   if (c->has(c, "id", true))
      c->text(c, "id", &id);
   program->chip.id = strtoull(id, nullptr, 16);
}

static void
options(struct codec *c, struct airlift_options *options)
{
   bool both = options->unfused_fma && options->flush_half_denormals;
   c->flag(c, "native_math", &both);
   FLAG(options, unfused_fma);
   FLAG(options, flush_half_denormals);
   FLAG(options, large_buffers);
   threadgroup(c, options->threadgroup);

   options->unfused_fma |= both;
   options->flush_half_denormals |= both;
}

static void
stats(struct codec *c, struct airlift_stats *stats, struct airlift_code repeated)
{
   NUMBER(stats, instructions, ANY);
   NUMBER(stats, nops, ANY);
   NUMBER(stats, waves, ANY);
   NUMBER(stats, spills, ANY);
   NUMBER(stats, fills, ANY);
   NUMBER(stats, movs, ANY);
   NUMBER(stats, covs, ANY);
   NUMBER(stats, preamble_instructions, ANY);
   words(c, "categories", stats->categories, ARRAY_SIZE(stats->categories), ANY);
   sizes(c, &repeated, ANY);
   NUMBER(stats, ss_syncs, ANY);
   NUMBER(stats, sy_syncs, ANY);
   NUMBER(stats, ss_stall_cycles, ANY);
   NUMBER(stats, sy_stall_cycles, ANY);
   NUMBER(stats, loops, ANY);
   NUMBER(stats, last_varying_instruction, ANY);
   NUMBER(stats, last_helper_instruction, ANY);
}

void
codec_program(struct codec *c, struct airlift_program *program)
{
   uint32_t abi = AIRLIFT_ABI_VERSION, size = program->binary.size_bytes;
   static_assert(AIRLIFT_ABI_VERSION == 1);
   c->number(c, "abi", &abi, ANY);
   require(c, abi == AIRLIFT_ABI_VERSION, "abi", "is not 1; compile the function again");

   TEXT(program, name);
   CHOICE(program, stage, stage_names);
   IN_OBJECT ("chip")
      chip(c, program);
   if (c->has(c, "options", true)) {
      IN_OBJECT ("options")
         options(c, &program->options);
   }
   IN_OBJECT ("binary") {
      hex(c, "sha256", program->binary.sha256, sizeof(program->binary.sha256));
      if (c->has(c, "size_bytes", true))
         c->number(c, "size_bytes", &(uint32_t){size}, ANY);
   }

   IN_OBJECT ("program")
      code(c, &program->code, size);
   if (program->stage == AIRLIFT_VERTEX) {
      IN_OBJECT ("binning_program")
         code(c, &program->binning_code, size);
   }
   bindings(c, program);
   IN_OBJECT (stage_names[program->stage])
      stage(c, program);

   EXTRA(NUMBER, program, exact_sequences, ANY);
   if (c->has(c, "stats", true)) {
      IN_OBJECT ("stats")
         stats(c, &program->stats, program->code);
   }
}
