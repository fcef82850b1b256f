/* The names and operands of texture intrinsics, and NIR's texture instruction.
 *
 * A name is air.<operation>_<texture|depth>_<shape>[_grad], and then dotted words for the
 * types of its coordinates and texel.
 */
#include "private.h"

static bool
parse_name(struct texture_call *t, const char *name)
{
   /* Storage accesses are coherent whether or not the name asks for it. */
   static const char *const words[] = {
      ".u",     ".i16",   ".i32",
      ".f32",   ".v4f32", ".v4f16",
      ".v4i32", ".v4i16", ".device_coherent",
   };

   if (!air_skip_shape(&name, &t->shape))
      return false;

   t->axes = glsl_get_sampler_dim_coordinate_components(texture_dimension(t->shape));
   t->has_gradients = air_skip(&name, "_grad");

   for (const char *before = nullptr; name != before;) {
      before = name;
      t->is_signed |= air_skip(&name, ".s");
      for (unsigned w = 0; w < ARRAY_SIZE(words); w++)
         air_skip(&name, words[w]);
   }
   return !*name;
}

struct texture_call
texture_call_begin(struct frontend *fe, const struct call *call)
{
   struct texture_call t = {.fe = fe, .call = call};
   if (!parse_name(&t, call->suffix))
      fe_fail(fe, FAIL_INTRINSIC, "%s is not a known texture intrinsic", call->name);

   if (call->operand_count)
      t.slot = nir_u2u32(&fe->b, fe_scalar(fe, call_operand(call, t.next++)));
   return t;
}

void
texture_call_misfit(const struct texture_call *t)
{
   fe_fail(t->fe, FAIL_SIGNATURE, "%s has the unexpected type %s", t->call->name,
           fe_type_name(t->fe, LLVMGetCalledFunctionType(t->call->instruction)));
}

void
texture_call_end(const struct texture_call *t)
{
   if (t->next != t->call->operand_count)
      texture_call_misfit(t);
}

static bool
has_class(LLVMTypeRef type, enum operand_class class)
{
   switch (LLVMGetTypeKind(fe_element_type(type))) {
   case LLVMPointerTypeKind:
      return class == OPERAND_SAMPLER &&
             LLVMGetPointerAddressSpace(type) == AIR_SPACE_CONSTANT;
   case LLVMFloatTypeKind:
      return class == OPERAND_FLOAT;
   case LLVMIntegerTypeKind:
      if (class == OPERAND_INTEGER || class == OPERAND_OFFSET)
         return fe_bits(type) == 16 || fe_bits(type) == 32;
      return class == OPERAND_FLAG && fe_bits(type) == 1;
   default:
      return false;
   }
}

nir_def *
texture_call_accept(struct texture_call *t, enum operand_class class, unsigned lanes)
{
   struct frontend *fe = t->fe;
   if (t->next == t->call->operand_count)
      return nullptr;

   LLVMValueRef operand = call_operand(t->call, t->next);
   LLVMTypeRef type = LLVMTypeOf(operand);
   if (!has_class(type, class) || fe_lane_count(fe, type) != lanes)
      return nullptr;
   t->next++;

   if (class == OPERAND_SAMPLER)
      return fe_descriptor(fe, AIRLIFT_SET_SAMPLER,
                           nir_u2u32(&fe->b, fe_scalar(fe, operand)));

   nir_def *wide[4];
   const struct value *value = fe_value(fe, operand);
   for (unsigned i = 0; i < lanes; i++)
      wide[i] = graphics_widen(fe, value->lane[i], type, class == OPERAND_OFFSET);
   return lanes == 1 ? wide[0] : nir_vec(&fe->b, wide, lanes);
}

nir_def *
texture_call_take(struct texture_call *t, enum operand_class class, unsigned lanes)
{
   nir_def *operand = texture_call_accept(t, class, lanes);
   if (!operand)
      texture_call_misfit(t);
   return operand;
}

unsigned
texture_call_choice(struct texture_call *t, nir_def *operand, const char *what,
                    unsigned least, unsigned most)
{
   nir_scalar scalar = nir_scalar_resolved(operand, 0);
   if (!nir_scalar_is_const(scalar))
      fe_fail(t->fe, FAIL_OPERAND, "the %s of %s is not a constant", what, t->call->name);

   unsigned value = nir_scalar_as_uint(scalar);
   if (value < least || value > most) {
      fe_fail(t->fe, FAIL_OPERAND, "the %s of %s is %u, whose meaning is not established",
              what, t->call->name, value);
   }
   return value;
}

void
texture_call_skip_depth_format(struct texture_call *t)
{
   nir_def *format =
      t->shape.depth ? texture_call_accept(t, OPERAND_INTEGER, 1) : nullptr;
   if (format)
      texture_call_choice(t, format, "depth format", 1, 1);
}

nir_alu_type
texture_call_texel_type(const struct texture_call *t, LLVMTypeRef type, unsigned lanes)
{
   bool is_float = graphics_is_float(type);
   if ((!is_float && !has_class(type, OPERAND_INTEGER)) ||
       fe_lane_count(t->fe, type) != lanes)
      texture_call_misfit(t);

   char element[16];
   snprintf(element, sizeof(element), "%c%u", is_float ? 'f' : 'i', fe_bits(type));
   if (strcmp(strchr(t->call->name, '\0') - strlen(element), element) != 0)
      texture_call_misfit(t);
   return graphics_base_type(type, t->is_signed);
}

LLVMTypeRef
texture_call_result_texel(const struct texture_call *t)
{
   LLVMTypeRef type = LLVMTypeOf(t->call->instruction);
   if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
      return type;

   if (LLVMCountStructElementTypes(type) != 2 ||
       LLVMStructGetTypeAtIndex(type, 1) != LLVMInt8TypeInContext(t->fe->module->context))
      texture_call_misfit(t);
   return LLVMStructGetTypeAtIndex(type, 0);
}

/* There are no sparse textures, so the residency code is always that of a resident one.
 */
struct value *
texture_call_result(const struct texture_call *t, nir_def *texel)
{
   struct frontend *fe = t->fe;
   LLVMTypeRef type = texture_call_result_texel(t);
   unsigned lanes = fe_lane_count(fe, type);

   struct value *result =
      fe_new_value(fe, fe_lane_count(fe, LLVMTypeOf(t->call->instruction)));
   for (unsigned i = 0; i < result->count; i++) {
      result->lane[i] = i < lanes
                           ? graphics_narrow(fe, nir_channel(&fe->b, texel, i), type)
                           : nir_imm_zero(&fe->b, 1, fe_container_bits(8));
   }
   return result;
}

enum glsl_sampler_dim
texture_dimension(struct air_shape shape)
{
   static const enum glsl_sampler_dim dimensions[] = {
      [AIRLIFT_1D] = GLSL_SAMPLER_DIM_1D,
      [AIRLIFT_2D] = GLSL_SAMPLER_DIM_2D,
      [AIRLIFT_3D] = GLSL_SAMPLER_DIM_3D,
      [AIRLIFT_CUBE] = GLSL_SAMPLER_DIM_CUBE,
      [AIRLIFT_TEXEL_BUFFER] = GLSL_SAMPLER_DIM_BUF,
   };
   return shape.multisample ? GLSL_SAMPLER_DIM_MS : dimensions[shape.dimension];
}

/* A sample with gradients has the most: two descriptors, coordinates, a reference, two
 * gradients, an offset and a clamp.
 */
#define MAX_SOURCES 8

nir_tex_instr *
texture_instruction(struct frontend *fe, nir_texop op, struct air_shape shape,
                    nir_def *descriptor)
{
   nir_tex_instr *tex = nir_tex_instr_create(fe->b.shader, MAX_SOURCES);
   tex->op = op;
   tex->sampler_dim = texture_dimension(shape);
   tex->is_array = shape.array;
   tex->num_srcs = 0;
   texture_add(tex, nir_tex_src_texture_handle, descriptor);
   return tex;
}

void
texture_add(nir_tex_instr *tex, nir_tex_src_type type, nir_def *source_or_null)
{
   if (!source_or_null)
      return;

   assert(tex->num_srcs < MAX_SOURCES);
   tex->src[tex->num_srcs++] = nir_tex_src_for_ssa(type, source_or_null);
   if (type == nir_tex_src_coord)
      tex->coord_components = source_or_null->num_components;
   if (type == nir_tex_src_comparator) {
      tex->is_shadow = true;
      tex->is_new_style_shadow = tex->op != nir_texop_tg4;
   }
}

nir_def *
texture_insert(struct frontend *fe, nir_tex_instr *tex, nir_alu_type type)
{
   tex->dest_type = type | 32;
   nir_def_init(&tex->instr, &tex->def, nir_tex_instr_dest_size(tex), 32);
   nir_builder_instr_insert(&fe->b, &tex->instr);
   return &tex->def;
}
