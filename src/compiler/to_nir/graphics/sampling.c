/* Sampling, comparing and gathering. Brackets mark what a shape or version may lack:
 *
 *    sample   T S [1] coord [layer] [reference] [flag offset] explicit lod [clamp]
 * [access] _grad    T S [1] coord [layer] [reference] dx dy [clamp] [flag offset]
 * [access] gather   T S [1] coord [layer] [reference] [flag offset] [channel] [access]
 */
#include "private.h"

enum {
   PLAIN,
   COMPARE
};

/* Takes the operands up to the reference. */
static nir_tex_instr *
begin_lookup(struct texture_call *t, nir_texop op)
{
   struct frontend *fe = t->fe;
   nir_builder *b = &fe->b;
   bool compare = t->call->row->data == COMPARE;

   if (t->shape.multisample || t->shape.dimension == AIRLIFT_TEXEL_BUFFER ||
       (compare && !t->shape.depth))
      fe_fail(fe, FAIL_INTRINSIC, "%s is not an operation of that texture",
              t->call->name);

   nir_tex_instr *tex = texture_instruction(
      fe, op, t->shape, fe_descriptor(fe, AIRLIFT_SET_TEXTURE, t->slot));
   texture_add(tex, nir_tex_src_sampler_handle, texture_call_take(t, OPERAND_SAMPLER, 1));
   texture_call_skip_depth_format(t);

   nir_def *coord = texture_call_take(t, OPERAND_FLOAT, t->axes);
   tex->is_array &= op != nir_texop_lod;
   if (tex->is_array) {
      nir_def *layer = nir_u2f32(b, texture_call_take(t, OPERAND_INTEGER, 1));
      coord =
         nir_vector_insert_imm(b, nir_pad_vector(b, coord, t->axes + 1), layer, t->axes);
   }
   texture_add(tex, nir_tex_src_coord, coord);

   if (compare)
      texture_add(tex, nir_tex_src_comparator, texture_call_take(t, OPERAND_FLOAT, 1));
   return tex;
}

static void
take_offset(struct texture_call *t, nir_tex_instr *tex)
{
   if (t->shape.dimension == AIRLIFT_CUBE)
      return;

   nir_def *flag = texture_call_take(t, OPERAND_FLAG, 1);
   nir_def *offset = texture_call_take(t, OPERAND_OFFSET, t->axes);
   if (!graphics_is_zero(offset)) {
      texture_call_choice(t, flag, "offset flag", true, true);
      texture_add(tex, nir_tex_src_offset, offset);
   }
}

/* nullptr for none, which AIR writes as 0. */
static nir_def *
accept_clamp(struct texture_call *t)
{
   nir_def *clamp = texture_call_accept(t, OPERAND_FLOAT, 1);
   return clamp && !graphics_is_zero(clamp) ? clamp : nullptr;
}

static void
end_lookup(struct texture_call *t)
{
   nir_def *access = texture_call_accept(t, OPERAND_INTEGER, 1);
   if (access)
      texture_call_choice(t, access, "access", AIRLIFT_ACCESS_SAMPLE,
                          AIRLIFT_ACCESS_SAMPLE);
   texture_call_end(t);
}

static struct value *
finish_lookup(struct texture_call *t, nir_tex_instr *tex, unsigned lanes)
{
   end_lookup(t);
   nir_alu_type type = texture_call_texel_type(t, texture_call_result_texel(t), lanes);
   return texture_call_result(t, texture_insert(t->fe, tex, type));
}

/* Outside fragment functions there are no derivatives, and the bias counts from 0. */
static void
take_level(struct texture_call *t, nir_tex_instr *tex)
{
   bool explicit = texture_call_choice(t, texture_call_take(t, OPERAND_FLAG, 1),
                                       "level flag", false, true);
   nir_def *lod = texture_call_take(t, OPERAND_FLOAT, 1);
   nir_def *clamp = accept_clamp(t);

   if (explicit || !t->fe->shader->stage->has_quads) {
      tex->op = nir_texop_txl;
      texture_add(tex, nir_tex_src_lod, clamp ? nir_fmax(&t->fe->b, lod, clamp) : lod);
      return;
   }

   if (!graphics_is_zero(lod)) {
      tex->op = nir_texop_txb;
      texture_add(tex, nir_tex_src_bias, lod);
   }
   texture_add(tex, nir_tex_src_min_lod, clamp);
}

static struct value *
sample(struct frontend *fe, const struct call *call)
{
   struct texture_call t = texture_call_begin(fe, call);
   nir_tex_instr *tex = begin_lookup(&t, t.has_gradients ? nir_texop_txd : nir_texop_tex);

   if (t.has_gradients) {
      texture_add(tex, nir_tex_src_ddx, texture_call_take(&t, OPERAND_FLOAT, t.axes));
      texture_add(tex, nir_tex_src_ddy, texture_call_take(&t, OPERAND_FLOAT, t.axes));
      texture_add(tex, nir_tex_src_min_lod, accept_clamp(&t));
      take_offset(&t, tex);
   } else {
      take_offset(&t, tex);
      take_level(&t, tex);
   }
   return finish_lookup(&t, tex, t.shape.depth ? 1 : 4);
}

static struct value *
gather(struct frontend *fe, const struct call *call)
{
   struct texture_call t = texture_call_begin(fe, call);
   if (t.shape.dimension != AIRLIFT_2D && t.shape.dimension != AIRLIFT_CUBE)
      fe_fail(fe, FAIL_INTRINSIC, "%s is not an operation of that texture", call->name);

   nir_tex_instr *tex = begin_lookup(&t, nir_texop_tg4);
   take_offset(&t, tex);
   if (!t.shape.depth) {
      tex->component = texture_call_choice(&t, texture_call_take(&t, OPERAND_INTEGER, 1),
                                           "channel", 0, 3);
   }
   return finish_lookup(&t, tex, 4);
}

static struct value *
level_of_detail(struct frontend *fe, const struct call *call, unsigned channel)
{
   graphics_require_fragment(fe, call);
   struct texture_call t = texture_call_begin(fe, call);
   nir_tex_instr *tex = begin_lookup(&t, nir_texop_lod);
   end_lookup(&t);
   return fe_value_of(
      fe, nir_channel(&fe->b, texture_insert(fe, tex, nir_type_float), channel));
}

static struct value *
clamped_lod(struct frontend *fe, const struct call *call)
{
   return level_of_detail(fe, call, 0);
}

static struct value *
unclamped_lod(struct frontend *fe, const struct call *call)
{
   return level_of_detail(fe, call, 1);
}

const struct intrinsic graphics_sampling_intrinsics[] = {
   {"air.sample_compare_*", "_ p1 ...", .emit = sample, COMPARE, .crosses_threads = true},
   {"air.sample_*", "_ p1 ...", .emit = sample, PLAIN, .crosses_threads = true},
   {"air.gather_compare_*", "_ p1 ...", .emit = gather, COMPARE},
   {"air.gather_*", "_ p1 ...", .emit = gather, PLAIN},
   {"air.calculate_clamped_lod_*", "f32 p1 ...", .emit = clamped_lod, PLAIN,
    .crosses_threads = true},
   {"air.calculate_unclamped_lod_*", "f32 p1 ...", .emit = unclamped_lod, PLAIN,
    .crosses_threads = true},
   {0},
};
