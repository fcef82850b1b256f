/* What a texture's descriptor says about it, and null handles. */
#include "private.h"

enum {
   WIDTH,
   HEIGHT,
   DEPTH,
   LAYERS
};

static nir_def *
query(struct texture_call *t, nir_texop op, nir_def *lod)
{
   struct frontend *fe = t->fe;
   texture_call_end(t);

   nir_tex_instr *tex = texture_instruction(
      fe, op, t->shape, fe_descriptor(fe, AIRLIFT_SET_TEXTURE, t->slot));
   texture_add(tex, nir_tex_src_lod, lod);
   return texture_insert(fe, tex, nir_type_int);
}

static nir_def *
sizes(struct texture_call *t)
{
   nir_def *lod = texture_call_accept(t, OPERAND_INTEGER, 1);
   return query(t, nir_texop_txs, lod ? lod : nir_imm_int(&t->fe->b, 0));
}

static struct value *
size(struct frontend *fe, const struct call *call)
{
   struct texture_call t = texture_call_begin(fe, call);
   nir_def *all = sizes(&t);

   unsigned axes = all->num_components - t.shape.array;
   unsigned which = call->row->data;
   if (which == LAYERS ? !t.shape.array : which >= axes)
      fe_fail(fe, FAIL_INTRINSIC, "%s asks for what that texture lacks", call->name);
   return fe_value_of(fe, nir_channel(&fe->b, all, MIN2(which, axes)));
}

static struct value *
count(struct frontend *fe, const struct call *call)
{
   struct texture_call t = texture_call_begin(fe, call);
   return fe_value_of(fe, query(&t, call->row->data, nullptr));
}

/* A null descriptor is the only one whose width is 0. */
static struct value *
is_null(struct frontend *fe, const struct call *call)
{
   struct texture_call t = texture_call_begin(fe, call);
   return fe_value_of(fe, nir_ieq_imm(&fe->b, nir_channel(&fe->b, sizes(&t), WIDTH), 0));
}

static struct value *
null_handle(struct frontend *fe, const struct call *call)
{
   return fe_value_of(fe, nir_imm_int64(&fe->b, AIRLIFT_SLOT_NULL));
}

const struct intrinsic graphics_query_intrinsics[] = {
   {"air.get_width_*", "i32 p1 ...", .emit = size, WIDTH},
   {"air.get_height_*", "i32 p1 ...", .emit = size, HEIGHT},
   {"air.get_depth_*", "i32 p1 ...", .emit = size, DEPTH},
   {"air.get_array_size_*", "i32 p1", .emit = size, LAYERS},
   {"air.get_num_mip_levels_*", "i32 p1", .emit = count, nir_texop_query_levels},
   {"air.get_num_samples_*", "i32 p1", .emit = count, nir_texop_texture_samples},
   {"air.is_null_*", "i1 p1", .emit = is_null},
   {"air.get_null_texture_*", "p1", .emit = null_handle},
   {"air.get_null_depth_*", "p1", .emit = null_handle},
   /* Adreno reads without a sampler. */
   {"air.get_read_sampler", "p2", .emit = null_handle},
   {0},
};
