/* The intrinsics that only fragment functions have. */
#include "private.h"

void
graphics_require_fragment(struct frontend *fe, const struct call *call)
{
   if (!fe->shader->stage->has_quads)
      fe_fail(fe, FAIL_INTRINSIC, "only fragment functions can call %s", call->name);
}

/* The lane goes on as a helper, so that its neighbours' derivatives stay right. */
static struct value *
discard(struct frontend *fe, const struct call *call)
{
   graphics_require_fragment(fe, call);
   nir_demote(&fe->b);
   return nullptr;
}

static struct value *
is_helper(struct frontend *fe, const struct call *call)
{
   bool fragment = fe->shader->stage->has_quads;
   return fe_value_of(fe, fragment ? nir_is_helper_invocation(&fe->b, 1)
                                   : nir_imm_false(&fe->b));
}

enum {
   ALONG_X,
   ALONG_Y,
   WIDTH,
};

/* The hardware's derivatives take only full registers. */
static nir_def *
derivative(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   graphics_require_fragment(fe, call);
   if (!graphics_is_float(call->type))
      fe_fail(fe, FAIL_SIGNATURE, "%s takes neither floats nor halves", call->name);

   int kind = call->row->data;
   nir_def *wide = graphics_widen(fe, x[0], call->type, false);
   nir_def *slope = kind == ALONG_Y ? nir_ddy_fine(b, wide) : nir_ddx_fine(b, wide);
   if (kind == WIDTH) {
      nir_def *along_y = nir_fabs(b, nir_ddy_fine(b, wide));
      slope = nir_fadd(b, nir_fabs(b, slope), along_y);
   }
   return graphics_narrow(fe, slope, call->type);
}

/* The last operand of these two is 0 wherever it has been seen. */
static void
require_default_rate(struct frontend *fe, const struct call *call)
{
   graphics_require_fragment(fe, call);
   if (fe_constant_operand(fe, call, call->operand_count - 1))
      fe_fail(fe, FAIL_OPERAND, "the last operand of %s is not 0", call->name);
}

static nir_def *
load_sample_count(struct frontend *fe)
{
   return fe_load_root(fe, offsetof(struct airlift_root, sample_count), 1);
}

/* Apple's GPUs take it modulo the count, which is a power of two. */
static nir_def *
sample_index(struct frontend *fe, LLVMValueRef index)
{
   nir_builder *b = &fe->b;
   return nir_iand(b, fe_scalar(fe, index), nir_iadd_imm(b, load_sample_count(fe), -1));
}

static struct value *
sample_count(struct frontend *fe, const struct call *call)
{
   require_default_rate(fe, call);
   return fe_value_of(fe, load_sample_count(fe));
}

static struct value *
sample_position(struct frontend *fe, const struct call *call)
{
   require_default_rate(fe, call);
   nir_def *sample = sample_index(fe, call_operand(call, 0));
   return fe_value_of(fe, nir_load_sample_pos_from_id(&fe->b, 32, sample));
}

/* An interpolant's handle is its position among the arguments. */
static const struct binding *
interpolant(struct frontend *fe, const struct call *call)
{
   nir_scalar handle = nir_scalar_resolved(fe_scalar(fe, call_operand(call, 0)), 0);
   uint64_t position =
      nir_scalar_is_const(handle) ? nir_scalar_as_uint(handle) : UINT64_MAX;

   const struct air_entry *entry = fe->shader->entry;
   if (position >= entry->argument_count || !entry->arguments[position].is_interpolant)
      fe_fail(fe, FAIL_OPERAND, "%s is not applied directly to an interpolant",
              call->name);
   return &fe->shader->arguments[position];
}

static struct value *
interpolate(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   const struct binding *input = interpolant(fe, call);
   unsigned lanes = fe_lane_count(fe, call->type);
   bool linear = !strncmp(call->suffix, "no_perspective.", 15);
   if (lanes > 4 || !graphics_is_float(call->type) ||
       (!linear && strncmp(call->suffix, "perspective.", 12) != 0))
      fe_fail(fe, FAIL_INTRINSIC, "%s is not a known way to interpolate", call->name);

   if (input->presence == AIRLIFT_ABSENT)
      return graphics_narrow_vector(fe, nir_imm_zero(b, 4, 32), call->type);

   enum glsl_interp_mode mode = linear ? INTERP_MODE_NOPERSPECTIVE : INTERP_MODE_SMOOTH;
   nir_def *at;
   if (call->row->data == nir_intrinsic_load_barycentric_at_sample) {
      nir_def *sample = sample_index(fe, call_operand(call, 1));
      at = nir_load_barycentric_at_sample(b, 32, sample, .interp_mode = mode);
   } else if (call->row->data == nir_intrinsic_load_barycentric_at_offset) {
      /* Metal measures from the pixel's corner, and NIR from its centre. */
      const struct value *offset = fe_value(fe, call_operand(call, 1));
      nir_def *centred = nir_vec2(b, nir_fadd_imm(b, offset->lane[0], -0.5),
                                  nir_fadd_imm(b, offset->lane[1], -0.5));
      at = nir_load_barycentric_at_offset(b, 32, centred, .interp_mode = mode);
   } else {
      at = nir_load_barycentric(b, call->row->data, mode);
   }
   return graphics_narrow_vector(fe, graphics_load_varying(fe, input, lanes, at),
                                 call->type);
}

/* clang-format off */
const struct intrinsic graphics_fragment_intrinsics[] = {
   {"air.discard_fragment",       "void",          .emit = discard},
   {"air.simd_is_helper_thread",  "i1",            .emit = is_helper, .crosses_threads = true},
   {"air.quad_is_helper_thread",  "i1",            .emit = is_helper, .crosses_threads = true},
   {"air.dfdx",                   "F F",           derivative, .data = ALONG_X, .crosses_threads = true},
   {"air.dfdy",                   "F F",           derivative, .data = ALONG_Y, .crosses_threads = true},
   {"air.fwidth",                 "F F",           derivative, .data = WIDTH, .crosses_threads = true},
   {"air.get_num_samples",        "i32 i32",       .emit = sample_count},
   {"air.get_sample_position",    "v2f32 i32 i32", .emit = sample_position},
   {"air.interpolate_center_*",   "F p1",          .emit = interpolate, nir_intrinsic_load_barycentric_pixel},
   {"air.interpolate_centroid_*", "F p1",          .emit = interpolate, nir_intrinsic_load_barycentric_centroid},
   {"air.interpolate_sample_*",   "F p1 i32",      .emit = interpolate, nir_intrinsic_load_barycentric_at_sample},
   {"air.interpolate_offset_*",   "F p1 v2f32",    .emit = interpolate, nir_intrinsic_load_barycentric_at_offset},
   {0},
};
/* clang-format on */
