/* What a vertex or fragment function returns.
 *
 * Optional outputs may share a slot. Each replaces what the slot held so far when its
 * predicate is true, starting from the value that stands for no output.
 */
#include "private.h"

struct slot {
   unsigned location;
   bool second_source, is_float;
   unsigned count;
   nir_def *lane[4];
};

struct outputs {
   struct frontend *fe;
   struct slot slots[GRAPHICS_MAX_OUTPUTS];
   unsigned slot_count, varying_count, clip_count;
};

static struct slot *
slot_at(struct outputs *o, unsigned location)
{
   for (unsigned i = 0; i < o->slot_count; i++) {
      if (o->slots[i].location == location)
         return &o->slots[i];
   }

   if (o->slot_count == GRAPHICS_MAX_OUTPUTS) {
      fe_fail(o->fe, FAIL_RESOURCES,
              "the function has more than the %u outputs that the chip has",
              GRAPHICS_MAX_OUTPUTS);
   }
   o->slots[o->slot_count].location = location;
   return &o->slots[o->slot_count++];
}

static struct slot *
varying_slot(struct outputs *o, const char *identity)
{
   const char **identities = o->fe->shader->graphics->identities;
   unsigned n = 0;
   while (n < o->varying_count && strcmp(identities[n], identity) != 0)
      n++;

   struct slot *slot = slot_at(o, VARYING_SLOT_VAR0 + n);
   identities[n] = identity;
   o->varying_count = MAX2(o->varying_count, n + 1);
   return slot;
}

/* The hardware takes the second source from target 1's register. */
static struct slot *
color_slot(struct outputs *o, const struct binding *output)
{
   bool second_source = output->variable->blend_source;
   struct slot *slot = slot_at(o, FRAG_RESULT_DATA0 + output->index + second_source);

   if (slot->count && slot->second_source != second_source) {
      fe_fail(o->fe,
              output->presence == AIRLIFT_PRESENT ? FAIL_METADATA : FAIL_CONSTANT_NEEDED,
              "a second blend source and colour target 1 cannot both be outputs");
   }
   slot->second_source = second_source;
   return slot;
}

static struct slot *
clip_slot(struct outputs *o)
{
   if (o->clip_count == AIRLIFT_MAX_CLIP_DISTANCES) {
      fe_fail(o->fe, FAIL_RESOURCES, "the function has more than %u clip distances",
              AIRLIFT_MAX_CLIP_DISTANCES);
   }
   return slot_at(o, VARYING_SLOT_CLIP_DIST0 + o->clip_count++ / 4);
}

static struct slot *
slot_for(struct outputs *o, const struct binding *output)
{
   static const unsigned locations[] = {
      [AIR_POSITION] = VARYING_SLOT_POS,
      [AIR_POINT_SIZE] = VARYING_SLOT_PSIZ,
      [AIR_RENDER_TARGET_ARRAY_INDEX] = VARYING_SLOT_LAYER,
      [AIR_VIEWPORT_ARRAY_INDEX] = VARYING_SLOT_VIEWPORT,
      [AIR_DEPTH] = FRAG_RESULT_DEPTH,
      [AIR_STENCIL] = FRAG_RESULT_STENCIL,
      [AIR_SAMPLE_MASK] = FRAG_RESULT_SAMPLE_MASK,
   };

   switch (output->variable->kind) {
   case AIR_VERTEX_OUTPUT:
      return varying_slot(o, output->variable->identity);
   case AIR_RENDER_TARGET:
      return color_slot(o, output);
   case AIR_CLIP_DISTANCE:
      return clip_slot(o);
   default:
      return slot_at(o, locations[output->variable->kind]);
   }
}

static nir_def *
no_output(struct frontend *fe, const struct air_variable *v, unsigned bits)
{
   nir_builder *b = &fe->b;

   switch (v->kind) {
   case AIR_POINT_SIZE:
   case AIR_CLIP_DISTANCE:
      return nir_imm_float(b, 1);
   case AIR_DEPTH:
      return nir_channel(b, nir_load_frag_coord(b), 2);
   case AIR_SAMPLE_MASK:
      return nir_imm_int(b, -1);
   case AIR_STENCIL:
      fe_fail(
         fe, FAIL_CONSTANT_NEEDED,
         "function constants decide whether stencil output `%s` replaces the reference "
         "value; set them with --constant",
         v->name);
   default:
      return nir_imm_zero(b, 1, bits);
   }
}

/* A colour stays a half, unless an output of another type shares its target. */
static bool
stays_half(const struct shader *shader, const struct binding *output)
{
   for (unsigned i = 0; i < shader->entry->output_count; i++) {
      const struct binding *other = &shader->outputs[i];
      const struct air_variable *v = other->variable;
      if (v->kind == AIR_RENDER_TARGET && other->index == output->index &&
          other->presence != AIRLIFT_ABSENT &&
          LLVMGetTypeKind(fe_element_type(v->type)) != LLVMHalfTypeKind)
         return false;
   }
   return output->variable->kind == AIR_RENDER_TARGET;
}

static void
add_output(struct outputs *o, const struct binding *output, nir_def *const *lanes,
           unsigned count)
{
   struct frontend *fe = o->fe;
   const struct air_variable *v = output->variable;
   LLVMTypeRef type = LLVMGetTypeKind(v->type) == LLVMArrayTypeKind
                         ? LLVMGetElementType(v->type)
                         : v->type;
   bool half = stays_half(fe->shader, output);

   for (unsigned i = 0; i < count; i++) {
      struct slot *slot = slot_for(o, output);
      unsigned component = v->kind == AIR_CLIP_DISTANCE ? slot->count : i;
      nir_def **lane = &slot->lane[component];

      nir_def *x = half ? lanes[i]
                        : graphics_widen(fe, lanes[i], type,
                                         air_scalar_is_signed(v->numeric.scalar));
      if (output->presence == AIRLIFT_OPTIONAL) {
         x = nir_bcsel(&fe->b, fe_is_present(fe, output), x,
                       *lane ? *lane : no_output(fe, v, x->bit_size));
      }

      *lane = x;
      slot->count = MAX2(slot->count, component + 1);
      slot->is_float = graphics_is_float(type);
   }
}

static void
store_slots(struct outputs *o)
{
   nir_builder *b = &o->fe->b;

   for (unsigned i = 0; i < o->slot_count; i++) {
      struct slot *slot = &o->slots[i];
      nir_def *vector = nir_vec(b, slot->lane, slot->count);
      o->fe->shader->graphics->output_components[i] = slot->count;
      nir_io_semantics semantics = {
         .location = slot->location - slot->second_source,
         .num_slots = 1,
         .dual_source_blend_index = slot->second_source,
      };
      nir_store_output(b, vector, nir_imm_int(b, 0), .base = i, .io_semantics = semantics,
                       .src_type = (slot->is_float ? nir_type_float : nir_type_uint) |
                                   vector->bit_size);
   }

   b->shader->num_outputs = o->slot_count;
   b->shader->info.clip_distance_array_size = o->clip_count;
}

/* Two functions must agree on an invariant position, so no optimisation that depends on
 * the code around an operation may change its value.
 */
static bool
make_exact(nir_builder *b, nir_alu_instr *alu, void *data)
{
   alu->fp_math_ctrl = nir_op_valid_fp_math_ctrl(alu->op, nir_fp_no_fast_math);
   return false;
}

/* These make a function run for each sample by being there, used or not. */
static bool
shades_samples(const struct shader *shader)
{
   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      const struct binding *argument = &shader->arguments[i];
      const struct air_variable *v = argument->variable;
      bool is_input = v->kind == AIR_FRAGMENT_INPUT || v->kind == AIR_POSITION;

      if (argument->presence != AIRLIFT_ABSENT &&
          (v->kind == AIR_SAMPLE_ID || (v->kind == AIR_RENDER_TARGET && argument->used) ||
           (is_input && v->sampling == AIR_SAMPLE)))
         return true;
   }
   return false;
}

void
graphics_end(struct frontend *fe, const struct value *result)
{
   const struct shader *shader = fe->shader;
   struct outputs o = {.fe = fe};
   unsigned first = 0;

   fe->b.fp_math_ctrl = nir_fp_no_fast_math;
   for (unsigned i = 0; result && i < shader->entry->output_count; i++) {
      const struct binding *output = &shader->outputs[i];
      unsigned count = fe_lane_count(fe, output->variable->type);

      if (output->presence != AIRLIFT_ABSENT)
         add_output(&o, output, &result->lane[first], count);
      if (output->variable->invariant)
         nir_shader_alu_pass(shader->nir, make_exact, nir_metadata_all, nullptr);
      first += count;
   }
   store_slots(&o);

   if (shader->stage->has_quads)
      shader->nir->info.fs.uses_sample_shading = shades_samples(shader);
}
