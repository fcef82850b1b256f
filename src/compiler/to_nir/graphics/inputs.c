/* The arguments of vertex and fragment functions, and all textures and samplers. */
#include "private.h"

static nir_io_semantics
one_slot(unsigned location)
{
   return (nir_io_semantics){.location = location, .num_slots = 1};
}

static nir_def *
root_word(struct frontend *fe, const struct binding *argument)
{
   static const unsigned offsets[] = {
      [AIR_BASE_VERTEX] = offsetof(struct airlift_root, base_vertex),
      [AIR_BASE_INSTANCE] = offsetof(struct airlift_root, base_instance),
      [AIR_AMPLIFICATION_ID] = offsetof(struct airlift_root, amplification_id),
      [AIR_AMPLIFICATION_COUNT] = offsetof(struct airlift_root, amplification_count),
   };
   return fe_load_root(fe, offsets[argument->variable->kind], 1);
}

static nir_def *
vertex_id(struct frontend *fe, const struct binding *argument)
{
   return nir_load_vertex_id(&fe->b);
}

static nir_def *
instance_id(struct frontend *fe, const struct binding *argument)
{
   return nir_load_instance_id(&fe->b);
}

/* ir3 wants dense bases, and optional attributes that share an index must share one. */
static nir_def *
attribute(struct frontend *fe, const struct binding *argument)
{
   const struct shader *shader = fe->shader;
   uint32_t indices = 0;
   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      const struct binding *other = &shader->arguments[i];
      if (other->variable->kind == AIR_VERTEX_INPUT && other->used &&
          other->presence != AIRLIFT_ABSENT)
         indices |= BITFIELD_BIT(other->index);
   }
   shader->nir->num_inputs = util_bitcount(indices);

   LLVMTypeRef type = argument->variable->type;
   return nir_load_input(&fe->b, fe_lane_count(fe, type), 32, nir_imm_int(&fe->b, 0),
                         .base = util_bitcount(indices & BITFIELD_MASK(argument->index)),
                         .dest_type = graphics_base_type(type, false) | 32,
                         .io_semantics =
                            one_slot(VERT_ATTRIB_GENERIC0 + argument->index));
}

/* Varyings are packed as they are first read. None straddles two of ir3's vec4 slots. */
static const struct varying *
place_varying(struct frontend *fe, struct varying wanted)
{
   struct graphics *graphics = fe->shader->graphics;

   for (unsigned i = 0; i < graphics->varying_count; i++) {
      const struct varying *placed = &graphics->varyings[i];
      if (placed->kind == wanted.kind && placed->binding == wanted.binding) {
         if (placed->components != wanted.components)
            fe_fail(fe, FAIL_SIGNATURE, "an interpolant is read as two different types");
         return placed;
      }
      wanted.location = placed->location + placed->components;
   }

   if (wanted.location % 4 + wanted.components > 4)
      wanted.location = align(wanted.location, 4);
   if (wanted.location + wanted.components > GRAPHICS_MAX_COMPONENTS) {
      fe_fail(fe, FAIL_RESOURCES,
              "the function reads more than the %u varying components "
              "that the chip has",
              GRAPHICS_MAX_COMPONENTS);
   }

   fe->b.shader->num_inputs = wanted.location / 4 + 1;
   graphics->varyings[graphics->varying_count] = wanted;
   return &graphics->varyings[graphics->varying_count++];
}

static nir_def *
load_varying(struct frontend *fe, struct varying wanted, nir_def *barycentric)
{
   nir_builder *b = &fe->b;
   const struct varying *varying = place_varying(fe, wanted);
   unsigned base = varying->location / 4, component = varying->location % 4;

   if (!barycentric) {
      return nir_load_input(b, varying->components, 32, nir_imm_int(b, 0), .base = base,
                            .component = component, .dest_type = nir_type_uint32,
                            .io_semantics = one_slot(VARYING_SLOT_VAR0 + base));
   }
   return nir_load_interpolated_input(
      b, varying->components, 32, barycentric, nir_imm_int(b, 0), .base = base,
      .component = component, .dest_type = nir_type_float32,
      .io_semantics = one_slot(VARYING_SLOT_VAR0 + base));
}

nir_def *
graphics_load_varying(struct frontend *fe, const struct binding *input,
                      unsigned components, nir_def *barycentric)
{
   return load_varying(fe, (struct varying){AIR_FRAGMENT_INPUT, input, 0, components},
                       barycentric);
}

static nir_def *
fragment_input(struct frontend *fe, const struct binding *argument)
{
   static const nir_intrinsic_op barycentrics[] = {
      [AIR_CENTER] = nir_intrinsic_load_barycentric_pixel,
      [AIR_CENTROID] = nir_intrinsic_load_barycentric_centroid,
      [AIR_SAMPLE] = nir_intrinsic_load_barycentric_sample,
   };
   const struct air_variable *v = argument->variable;

   nir_def *barycentric = nullptr;
   if (v->interpolation != AIRLIFT_FLAT) {
      barycentric = nir_load_barycentric(&fe->b, barycentrics[v->sampling],
                                         v->interpolation == AIRLIFT_PERSPECTIVE
                                            ? INTERP_MODE_SMOOTH
                                            : INTERP_MODE_NOPERSPECTIVE);
   }
   return graphics_load_varying(fe, argument, fe_lane_count(fe, v->type), barycentric);
}

static nir_def *
flat_builtin(struct frontend *fe, const struct binding *argument)
{
   return load_varying(fe, (struct varying){argument->variable->kind, .components = 1},
                       nullptr);
}

/* A point's corners share one w, so either barycentric serves. */
static nir_def *
point_coord(struct frontend *fe, const struct binding *argument)
{
   return load_varying(
      fe, (struct varying){AIR_POINT_COORD, .components = 2},
      nir_load_barycentric_pixel(&fe->b, 32, .interp_mode = INTERP_MODE_NOPERSPECTIVE));
}

static nir_def *
position(struct frontend *fe, const struct binding *argument)
{
   return nir_load_frag_coord(&fe->b);
}

static nir_def *
front_facing(struct frontend *fe, const struct binding *argument)
{
   nir_def *front = nir_load_front_face(&fe->b, 1);
   return graphics_is_float(argument->variable->type) ? nir_b2f32(&fe->b, front)
                                                      : nir_b2i32(&fe->b, front);
}

static nir_def *
sample_id(struct frontend *fe, const struct binding *argument)
{
   return nir_load_sample_id(&fe->b);
}

static nir_def *
sample_mask(struct frontend *fe, const struct binding *argument)
{
   fe->b.shader->info.fs.post_depth_coverage |= argument->variable->post_depth_coverage;
   return nir_load_sample_mask_in(&fe->b);
}

/* Framebuffer fetch: the driver binds the target as a texture. */
static nir_def *
fetch_target(struct frontend *fe, const struct binding *argument)
{
   nir_builder *b = &fe->b;
   const struct air_variable *v = argument->variable;
   const struct air_shape shape = {AIRLIFT_2D, .array = true, .multisample = true};

   nir_def *window = nir_load_frag_coord(b);
   nir_def *layer = load_varying(
      fe, (struct varying){AIR_RENDER_TARGET_ARRAY_INDEX, .components = 1}, nullptr);
   nir_def *slot = nir_imm_int(b, (int)AIRLIFT_SLOT_TARGET(argument->index));

   nir_tex_instr *tex = texture_instruction(fe, nir_texop_txf_ms, shape,
                                            fe_descriptor(fe, AIRLIFT_SET_TEXTURE, slot));
   texture_add(tex, nir_tex_src_coord,
               nir_vec3(b, nir_f2u32(b, nir_channel(b, window, 0)),
                        nir_f2u32(b, nir_channel(b, window, 1)), layer));
   texture_add(tex, nir_tex_src_ms_index, nir_load_sample_id(b));
   return texture_insert(
      fe, tex, graphics_base_type(v->type, air_scalar_is_signed(v->numeric.scalar)));
}

/* Each gives 32-bit lanes. */
static nir_def *(*const loaders[])(struct frontend *, const struct binding *) = {
   [AIR_VERTEX_INPUT] = attribute,
   [AIR_VERTEX_ID] = vertex_id,
   [AIR_INSTANCE_ID] = instance_id,
   [AIR_BASE_VERTEX] = root_word,
   [AIR_BASE_INSTANCE] = root_word,
   [AIR_AMPLIFICATION_ID] = root_word,
   [AIR_AMPLIFICATION_COUNT] = root_word,
   [AIR_POSITION] = position,
   [AIR_RENDER_TARGET_ARRAY_INDEX] = flat_builtin,
   [AIR_VIEWPORT_ARRAY_INDEX] = flat_builtin,
   [AIR_PRIMITIVE_ID] = flat_builtin,
   [AIR_FRAGMENT_INPUT] = fragment_input,
   [AIR_FRONT_FACING] = front_facing,
   [AIR_POINT_COORD] = point_coord,
   [AIR_SAMPLE_ID] = sample_id,
   [AIR_SAMPLE_MASK_IN] = sample_mask,
   [AIR_RENDER_TARGET] = fetch_target,
};

static struct value *
handles(struct frontend *fe, const struct binding *argument)
{
   struct value *value = fe_new_value(fe, MAX2(argument->count, 1));
   for (unsigned i = 0; i < value->count; i++) {
      unsigned slot =
         graphics_slot(fe->shader, argument->variable->kind, argument->index + i);
      value->lane[i] = nir_imm_int64(
         &fe->b, argument->presence == AIRLIFT_ABSENT ? AIRLIFT_SLOT_NULL : slot);
   }
   return value;
}

struct value *
graphics_argument(struct frontend *fe, const struct binding *argument)
{
   const struct air_variable *v = argument->variable;
   if (v->kind == AIR_TEXTURE || v->kind == AIR_SAMPLER)
      return handles(fe, argument);
   if (v->is_interpolant)
      return fe_value_of(fe, nir_imm_int64(&fe->b, v->position));

   nir_def *lanes = argument->presence == AIRLIFT_ABSENT ? nir_imm_zero(&fe->b, 4, 32)
                                                         : loaders[v->kind](fe, argument);

   /* A conversion to half is cheaper if it can see that only arithmetic reads it. */
   fe->instruction = LLVMGetParam(fe->shader->entry->function, v->position);
   struct value *value = graphics_narrow_vector(fe, lanes, v->type);
   fe->instruction = nullptr;
   return value;
}
