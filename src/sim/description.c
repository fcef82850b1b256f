/* Reads a description. Every number is bounded here, so the rest may index with it. */
#include "airlift/sim_reader.h"

#include "function.h"

#define MAX_PRIVATE_BYTES (1 << 20)
#define LAST_SET AIRLIFT_SET_VERTEX_UNIFORM

static const char *const port_names[] = {
   [PORT_LOCAL_ID] = "local_id",
   [PORT_GROUP_ID] = "group_id",
   [PORT_ATTRIBUTE] = "attribute",
   [PORT_VERTEX_ID] = "vertex_id",
   [PORT_INSTANCE_ID] = "instance_id",
   [PORT_POSITION] = "position",
   [PORT_POINT_SIZE] = "point_size",
   [PORT_LAYER] = "layer",
   [PORT_VIEWPORT] = "viewport",
   [PORT_CLIP_DISTANCE] = "clip_distance",
   [PORT_VARYING] = "varying",
   [PORT_FRONT_FACING] = "front_facing",
   [PORT_SAMPLE_ID] = "sample_id",
   [PORT_SAMPLE_MASK] = "sample_mask",
   [PORT_PERSPECTIVE_CENTER] = "perspective_center",
   [PORT_PERSPECTIVE_CENTROID] = "perspective_centroid",
   [PORT_PERSPECTIVE_SAMPLE] = "perspective_sample",
   [PORT_LINEAR_CENTER] = "linear_center",
   [PORT_LINEAR_CENTROID] = "linear_centroid",
   [PORT_LINEAR_SAMPLE] = "linear_sample",
   [PORT_CENTER_W] = "center_w",
   [PORT_COLOR] = "color",
   [PORT_DEPTH] = "depth",
   [PORT_STENCIL] = "stencil",
   [PORT_PRIMITIVE_ID] = "primitive_id",
   [PORT_POINT_COORD] = "point_coord",
   NULL,
};

static bool
flag(struct reader object, const char *key)
{
   return reader_flag(reader_key(object, key));
}

static bool
is_optional(struct reader object)
{
   return reader_choice_or(reader_key(object, "presence"),
                           READER_NAMES("always", "never", "optional"), 0) != 0;
}

/* `size` more bytes, from the offset at `key`, must lie within `total`. */
static unsigned
read_offset(struct reader object, const char *key, size_t size, size_t total)
{
   if (size > total)
      reader_fail(object, "is larger than what holds it");
   return reader_unsigned(object, key, total - size);
}

static struct bytes
read_extent(struct reader object, const char *size_key, struct bytes bin)
{
   unsigned size = reader_unsigned(object, size_key, bin.size);
   return (struct bytes){bin.data + read_offset(object, "offset_bytes", size, bin.size),
                         size};
}

/* Adds the registers to `list` too. */
static void
read_registers(struct reader object, const struct code *code, struct port *port,
               struct util_dynarray *list)
{
   unsigned first = reader_unsigned(object, "register", END_SHARED - 1);

   u_foreach_bit (c, reader_unsigned(object, "mask", 15) & ~port->aliased_mask) {
      struct operand operand = register_operand(first + c, flag(object, "half"));
      if (!operand_is_shared(operand) && !code_has_register(code, operand))
         reader_fail(object, "has a register beyond the declared footprint");

      port->components[c] = operand;
      util_dynarray_append(list, operand);
   }
}

static struct port
read_port(struct reader object, const struct code *code, struct util_dynarray *registers)
{
   struct port port = {
      .kind = reader_choice(reader_key(object, "kind"), port_names),
      .aliased_mask = reader_integer_or(reader_key(object, "aliased_mask"), 0, 15, 0),
   };

   if (port.kind == PORT_VARYING)
      port.identity = reader_text(reader_key(object, "identity"));
   if (port.kind == PORT_ATTRIBUTE)
      port.index = reader_unsigned(object, "index", SIM_MAX_ATTRIBUTES - 1);
   if (port.kind == PORT_CLIP_DISTANCE)
      port.index = reader_unsigned(object, "index", SIM_MAX_CLIP_DISTANCES - 4);
   if (port.kind == PORT_COLOR)
      port.index = reader_unsigned(object, "index", SIM_MAX_TARGETS - 1);

   if (!port.aliased_mask || reader_key(object, "register").json)
      read_registers(object, code, &port, registers);
   return port;
}

static void
read_program(struct reader object, void *context, struct bytes bin,
             struct program *program)
{
   struct code *code = &program->code;
   struct reader lanes = reader_key(object, "wave_lanes");

   *code = (struct code){
      .bytes = read_extent(object, "code_bytes", bin),
      .registers = 4 * reader_unsigned(object, "full_registers_vec4", FIRST_SHARED / 4),
      .constants = 4 * reader_unsigned(object, "constants_vec4", CONSTANT_COUNT / 4),
      .wave_size = reader_integer(lanes, 64, 128),
      .branch_stack = reader_unsigned(object, "branch_stack", UINT16_MAX),
      .private_bytes = reader_unsigned(object, "private_bytes", MAX_PRIVATE_BYTES),
      .early_preamble = flag(object, "early_preamble"),
   };
   if (code->bytes.size == 0 || code->bytes.size % sizeof(uint64_t))
      reader_fail(reader_key(object, "code_bytes"), "is not a number of instructions");
   if (code->wave_size % 64)
      reader_fail(lanes, "is neither 64 nor 128");
   if (!flag(object, "merged_registers"))
      reader_fail(reader_key(object, "merged_registers"),
                  "is false, which A7xx code never is");

   struct util_dynarray *lists[] = {&code->inputs,     &code->prefetched,
                                    &code->outputs,    &program->inputs,
                                    &program->outputs, &code->immediates};
   for (unsigned i = 0; i < ARRAY_SIZE(lists); i++)
      util_dynarray_init(lists[i], context);

   reader_foreach (input, object, "inputs")
      util_dynarray_append(&program->inputs, read_port(input, code, &code->inputs));
   reader_foreach (output, object, "outputs")
      util_dynarray_append(&program->outputs, read_port(output, code, &code->outputs));

   struct reader immediates = reader_key(object, "immediates");
   if (immediates.json) {
      code->first_immediate =
         4 * reader_unsigned(immediates, "offset_vec4", CONSTANT_COUNT / 4);
      reader_foreach (word, immediates, "words")
         util_dynarray_append(&code->immediates,
                              (uint32_t)reader_integer(word, 0, UINT32_MAX));
   }

   struct reader bindless = reader_key(object, "bindless");
   program->bindless = flag(bindless, "uniform") << AIRLIFT_SET_UNIFORM |
                       flag(bindless, "texture") << AIRLIFT_SET_TEXTURE |
                       flag(bindless, "sampler") << AIRLIFT_SET_SAMPLER |
                       flag(bindless, "storage") << AIRLIFT_SET_STORAGE;
}

static struct uniform_view
read_uniform_view(struct reader owner)
{
   struct reader view = reader_key(owner, "uniform");
   if (!view.json)
      return (struct uniform_view){0};

   return (struct uniform_view){
      .present = true,
      .set = reader_unsigned(view, "set", LAST_SET),
      .slot = reader_unsigned(view, "slot", AIRLIFT_SLOT_TABLES),
      .read_bytes = reader_unsigned(view, "read_bytes", AIRLIFT_MAX_UNIFORM_BYTES),
   };
}

static unsigned
read_sets(struct reader object, const char *key)
{
   unsigned sets = 0;
   reader_foreach (set, object, key)
      sets |= 1u << reader_integer(set, 0, LAST_SET);
   return sets;
}

/* Of `indices` indices. Only textures and samplers have any of `slots`. */
static struct argument
read_argument(struct reader object, unsigned indices, unsigned slots)
{
   struct argument argument = {
      .name = reader_text(reader_key(object, "name")),
      .count = slots ? reader_unsigned(object, "count", indices) : 1,
      .optional = is_optional(object),
      .address = flag(object, "address"),
      .uniform = read_uniform_view(object),
      .sets = read_sets(object, "sets"),
   };
   argument.index = read_offset(object, "index", argument.count, indices);
   argument.slot = slots ? read_offset(object, "slot", argument.count, slots) : 0;

   struct reader shape = reader_key(object, "shape");
   if (shape.json) {
      argument.dimension =
         reader_choice(reader_key(shape, "dimension"), texture_dimension_names);
      argument.array = flag(shape, "array");
      argument.multisample = flag(shape, "multisample");
      argument.integer = reader_choice(reader_key(object, "texel"),
                                       READER_NAMES("float", "half", "int", "uint",
                                                    "short", "ushort")) > 1;
   }
   return argument;
}

static void
read_arguments(struct reader root, const char *key, unsigned indices, unsigned slots,
               struct util_dynarray *list)
{
   reader_foreach (argument, root, key) {
      if (flag(argument, "used"))
         util_dynarray_append(list, read_argument(argument, indices, slots));
   }
}

static void
read_constants(struct reader root, struct function *function)
{
   reader_foreach (item, root, "function_constants") {
      if (reader_choice(reader_key(item, "state"),
                        READER_NAMES("dynamic", "set", "unused")))
         continue;

      struct dynamic_constant constant = {
         .index = reader_unsigned(item, "index", UINT32_MAX),
         .size = reader_unsigned(item, "size_bytes", function->root_size),
         .defined_offset =
            read_offset(item, "defined_offset_bytes", 4, function->root_size),
      };
      constant.value_offset =
         read_offset(item, "value_offset_bytes", constant.size, function->root_size);
      util_dynarray_append(&function->constants, constant);
   }
}

static void
read_constexpr_samplers(struct reader root, struct function *function)
{
   reader_foreach (item, root, "constexpr_samplers") {
      struct constexpr_sampler sampler = {
         .slot = reader_unsigned(item, "slot", AIRLIFT_FIRST_FREE_SAMPLER_SLOT - 1),
      };
      uint32_t words[4];

      for (unsigned i = 0; i < ARRAY_SIZE(words); i++)
         words[i] =
            reader_integer(reader_item(reader_key(item, "words"), i), 0, UINT32_MAX);
      if (!sampler_from_descriptor(words, &sampler.state))
         reader_fail(item, "has a state that the simulator does not model");
      util_dynarray_append(&function->constexpr_samplers, sampler);
   }
}

static void
read_kernel(struct reader kernel, struct function *function)
{
   struct reader fixed = reader_key(kernel, "threadgroup");

   function->max_threads = reader_unsigned(kernel, "max_threads", MAX_THREADS);
   function->threadgroup_bytes = reader_unsigned(kernel, "threadgroup_bytes",
                                                 function->chip.info->cs_shared_mem_size);
   function->round_robin = flag(kernel, "round_robin");
   function->splittable = !fixed.json || flag(kernel, "splittable");
   for (unsigned i = 0; fixed.json && i < 3; i++)
      function->threadgroup[i] = reader_integer(reader_item(fixed, i), 1, MAX_THREADS);
}

static struct varying
read_varying(struct reader item, unsigned components)
{
   struct varying varying = {
      .kind = reader_choice(reader_key(item, "kind"), port_names),
      .components = reader_unsigned(item, "components", 4),
      .optional = is_optional(item),
      .flat = true,
   };
   varying.location = read_offset(item, "location", varying.components, components);

   if (varying.kind == PORT_VARYING) {
      varying.identity = reader_text(reader_key(item, "identity"));
      varying.flat = !reader_choice(reader_key(item, "interpolation"),
                                    READER_NAMES("flat", "perspective", "linear"));
   }
   return varying;
}

static void
read_prefetches(struct reader fragment, struct function *function)
{
   struct code *code = &function->main.code;

   reader_foreach (item, fragment, "prefetches") {
      struct prefetch prefetch = {
         .texture_slot = reader_unsigned(item, "texture_slot", UINT16_MAX),
         .sampler_slot = reader_unsigned(item, "sampler_slot", UINT16_MAX),
         .location = read_offset(item, "location", 2, MAX_VARYING_COMPONENTS),
      };
      read_registers(item, code, &prefetch.result, &code->prefetched);
      util_dynarray_append(&function->prefetches, prefetch);

      function->prefetch_weights =
         reader_choice(reader_key(fragment, "prefetch_barycentric"), port_names);
   }
}

static void
read_fragment(struct reader fragment, struct function *function)
{
   unsigned components =
      reader_unsigned(fragment, "varying_components", MAX_VARYING_COMPONENTS);

   reader_foreach (item, fragment, "varyings") {
      if (flag(item, "used"))
         util_dynarray_append(&function->varyings, read_varying(item, components));
   }

   reader_foreach (item, fragment, "fetched_targets") {
      struct argument target = {
         .index = reader_unsigned(item, "index", SIM_MAX_TARGETS - 1),
         .slot = reader_unsigned(item, "slot", AIRLIFT_FIRST_FREE_TEXTURE_SLOT - 1),
      };
      util_dynarray_append(&function->fetched_targets, target);
   }

   read_prefetches(fragment, function);
   function->sample_shading = flag(fragment, "sample_shading");
   function->needs_helpers =
      flag(fragment, "needs_helpers") || flag(fragment, "needs_full_quads");
   function->prefetch_ends_quad = flag(fragment, "prefetch_ends_quad");
   function->dual_source = flag(fragment, "dual_source");
   function->discards = flag(fragment, "discards");
}

static void
read_resources(struct reader root, struct bytes bin, struct function *function)
{
   struct reader root_buffer = reader_key(root, "root"),
                 tables = reader_key(root, "tables");

   function->root_size =
      reader_unsigned(root_buffer, "size_bytes", AIRLIFT_MAX_UNIFORM_BYTES);
   function->root = read_uniform_view(root_buffer);
   if (tables.json) {
      function->tables = read_extent(tables, "size_bytes", bin);
      function->tables_use.address = flag(tables, "address");
      function->tables_use.uniform = read_uniform_view(tables);
   }

   read_arguments(root, "buffers", AIRLIFT_MAX_BUFFERS, 0, &function->buffers);
   read_arguments(root, "threadgroup_buffers", AIRLIFT_MAX_BUFFERS + 1, 0,
                  &function->threadgroup_buffers);
   read_arguments(root, "textures", AIRLIFT_MAX_TEXTURES, AIRLIFT_FIRST_FREE_TEXTURE_SLOT,
                  &function->textures);
   read_arguments(root, "samplers", AIRLIFT_MAX_SAMPLERS, AIRLIFT_FIRST_FREE_SAMPLER_SLOT,
                  &function->samplers);
   read_constants(root, function);
   read_constexpr_samplers(root, function);
   function->indirect_sets = read_sets(root, "indirect_sets");
}

void
function_read(struct job *job, void *context, const json_t *description, struct bytes bin,
              struct function *function)
{
   struct reader root = reader_open(job, FAIL_CORRUPT, "the description", description);
   struct util_dynarray *lists[] = {
      &function->buffers,  &function->threadgroup_buffers, &function->textures,
      &function->samplers, &function->constants,           &function->constexpr_samplers,
      &function->varyings, &function->prefetches,          &function->fetched_targets,
   };
   for (unsigned i = 0; i < ARRAY_SIZE(lists); i++)
      util_dynarray_init(lists[i], context);

   if (reader_unsigned(root, "abi", UINT32_MAX) != AIRLIFT_ABI_VERSION)
      reader_fail(reader_key(root, "abi"), "is not %d; compile the function again",
                  AIRLIFT_ABI_VERSION);

   struct reader chip = reader_key(reader_key(root, "chip"), "name");
   if (!chip_find(reader_text(chip), &function->chip))
      reader_fail(chip, "is not one that `airlift chips` lists");

   function->name = reader_text(reader_key(root, "name"));
   function->stage = reader_choice(reader_key(root, "stage"), sim_stage_names);
   read_program(reader_key(root, "program"), context, bin, &function->main);
   read_resources(root, bin, function);

   if (function->stage == SIM_KERNEL)
      read_kernel(reader_key(root, "kernel"), function);
   else if (function->stage == SIM_FRAGMENT)
      read_fragment(reader_key(root, "fragment"), function);
   else
      read_program(reader_key(root, "binning_program"), context, bin, &function->binning);
}
