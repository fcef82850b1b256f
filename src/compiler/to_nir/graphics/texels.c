/* Access to single texels. Brackets mark what a shape or version may lack:
 *
 *    place    coord [face] [layer] [offset]
 *    read     T [S] [1] place [sample] [lod] [access]
 *    write    T place texel [lod] [access]
 *    atomic   T place [expected] [value] order [order] access
 */
#include "private.h"

struct place {
   struct air_shape shape; /* a cube's is an array of its faces */
   nir_def *coord, *lod;
};

static struct place
take_place(struct texture_call *t)
{
   nir_builder *b = &t->fe->b;
   bool cube = t->shape.dimension == AIRLIFT_CUBE;
   unsigned axes = cube ? 2 : t->axes;

   nir_def *coord = texture_call_take(t, OPERAND_INTEGER, axes);
   nir_def *face = cube ? texture_call_take(t, OPERAND_INTEGER, 1) : nullptr;
   nir_def *layer = t->shape.array ? texture_call_take(t, OPERAND_INTEGER, 1) : nullptr;
   nir_def *offset = axes > 1 ? texture_call_accept(t, OPERAND_OFFSET, axes) : nullptr;

   nir_def *lanes[4];
   for (unsigned i = 0; i < axes; i++) {
      lanes[i] = nir_channel(b, coord, i);
      if (offset && !graphics_is_zero(offset))
         lanes[i] = nir_iadd(b, lanes[i], nir_channel(b, offset, i));
   }

   struct place place = {.shape = t->shape, .lod = nir_imm_int(b, 0)};
   if (cube) {
      /* The clamp keeps a layer far out of bounds from wrapping into them. */
      layer =
         layer ? nir_iadd(b, nir_imul_imm(b, nir_umin_imm(b, layer, UINT16_MAX), 6), face)
               : face;
      place.shape = (struct air_shape){AIRLIFT_2D, .array = true};
   }
   lanes[axes] = layer;
   place.coord = nir_vec(b, lanes, axes + place.shape.array);
   return place;
}

/* AIR 1 has no access operand, but neither has it argument buffers. */
static enum airlift_access
declared_access(const struct texture_call *t)
{
   const struct shader *shader = t->fe->shader;
   nir_scalar slot = nir_scalar_resolved(t->slot, 0);

   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      const struct binding *argument = &shader->arguments[i];
      if (argument->variable->kind == AIR_TEXTURE &&
          argument->variable->access == AIRLIFT_ACCESS_READ_WRITE &&
          (!nir_scalar_is_const(slot) ||
           nir_scalar_as_uint(slot) ==
              graphics_slot(shader, AIR_TEXTURE, argument->index)))
         return AIRLIFT_ACCESS_READ_WRITE;
   }
   return AIRLIFT_ACCESS_READ;
}

static enum airlift_access
take_level_and_access(struct texture_call *t, struct place *place)
{
   bool has_access = t->fe->module->version_major >= 2;
   bool has_levels = !t->shape.multisample && t->shape.dimension != AIRLIFT_TEXEL_BUFFER;

   /* A 1D texture has one level, which not every version names. */
   if (has_levels && (t->shape.dimension != AIRLIFT_1D ||
                      t->next + has_access < t->call->operand_count))
      place->lod = texture_call_take(t, OPERAND_INTEGER, 1);

   nir_def *access = texture_call_accept(t, OPERAND_INTEGER, 1);
   texture_call_end(t);
   return access ? texture_call_choice(t, access, "access", 0, AIRLIFT_ACCESS_READ_WRITE)
                 : declared_access(t);
}

/* A storage view has one level. The last of a texture's level slots is never a level. */
static nir_def *
storage_view(const struct texture_call *t, const struct place *place)
{
   nir_builder *b = &t->fe->b;
   if (graphics_is_zero(place->lod))
      return fe_descriptor(t->fe, AIRLIFT_SET_STORAGE, t->slot);

   return fe_descriptor(t->fe, AIRLIFT_SET_LEVELS,
                        nir_iadd(b, nir_imul_imm(b, t->slot, AIRLIFT_LEVEL_SLOTS),
                                 nir_umin_imm(b, place->lod, AIRLIFT_LEVEL_SLOTS - 1)));
}

/* `data` are the sources after the sample. */
static nir_def *
storage_access(const struct texture_call *t, nir_intrinsic_op op,
               const struct place *place, nir_def *data, nir_def *more_data,
               nir_alu_type type)
{
   nir_builder *b = &t->fe->b;
   if (t->shape.multisample)
      fe_fail(t->fe, FAIL_INTRINSIC, "%s would write a multisample texture",
              t->call->name);

   nir_def *zero = nir_imm_int(b, 0);
   nir_def *sources[] = {storage_view(t, place),
                         nir_pad_vector_imm_int(b, place->coord, 0, 4), zero,
                         data ? data : zero, more_data ? more_data : zero};

   nir_intrinsic_instr *intr = nir_intrinsic_instr_create(b->shader, op);
   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   for (unsigned i = 0; i < info->num_srcs; i++)
      intr->src[i] = nir_src_for_ssa(sources[i]);

   nir_intrinsic_set_image_dim(intr, texture_dimension(place->shape));
   nir_intrinsic_set_image_array(intr, place->shape.array);
   nir_intrinsic_set_access(intr, ACCESS_COHERENT);
   if (nir_intrinsic_has_dest_type(intr))
      nir_intrinsic_set_dest_type(intr, type);
   if (nir_intrinsic_has_src_type(intr))
      nir_intrinsic_set_src_type(intr, type);

   intr->num_components = nir_intrinsic_has_atomic_op(intr) ? 1 : 4;
   if (info->has_dest)
      nir_def_init(&intr->instr, &intr->def, intr->num_components, 32);
   nir_builder_instr_insert(b, &intr->instr);
   return &intr->def;
}

static struct value *
read_texel(struct frontend *fe, const struct call *call)
{
   struct texture_call t = texture_call_begin(fe, call);
   texture_call_accept(&t, OPERAND_SAMPLER, 1);
   texture_call_skip_depth_format(&t);

   struct place place = take_place(&t);
   nir_def *sample =
      t.shape.multisample ? texture_call_take(&t, OPERAND_INTEGER, 1) : nullptr;
   enum airlift_access access = take_level_and_access(&t, &place);
   nir_alu_type type =
      texture_call_texel_type(&t, texture_call_result_texel(&t), t.shape.depth ? 1 : 4);

   /* The texture cache does not see the function's own writes. */
   if (access == AIRLIFT_ACCESS_READ_WRITE && !sample) {
      return texture_call_result(&t, storage_access(&t, nir_intrinsic_bindless_image_load,
                                                    &place, nullptr, nullptr, type | 32));
   }

   /* Only a storage view has a cube's faces. */
   bool cube = t.shape.dimension == AIRLIFT_CUBE;
   nir_def *view =
      cube ? storage_view(&t, &place) : fe_descriptor(fe, AIRLIFT_SET_TEXTURE, t.slot);
   nir_tex_instr *tex = texture_instruction(fe, sample ? nir_texop_txf_ms : nir_texop_txf,
                                            place.shape, view);
   texture_add(tex, nir_tex_src_coord, place.coord);
   texture_add(tex, nir_tex_src_ms_index, sample);
   if (!sample)
      texture_add(tex, nir_tex_src_lod, cube ? nir_imm_int(&fe->b, 0) : place.lod);
   return texture_call_result(&t, texture_insert(fe, tex, type));
}

/* The store converts from 16 bits itself. */
static struct value *
write_texel(struct frontend *fe, const struct call *call)
{
   struct texture_call t = texture_call_begin(fe, call);
   struct place place = take_place(&t);
   if (t.next == call->operand_count)
      texture_call_misfit(&t);

   LLVMValueRef texel = call_operand(call, t.next++);
   nir_alu_type type = texture_call_texel_type(&t, LLVMTypeOf(texel), 4);
   take_level_and_access(&t, &place);

   nir_def *data = fe_vector(fe, texel);
   storage_access(&t, nir_intrinsic_bindless_image_store, &place, data, nullptr,
                  type | data->bit_size);
   return nullptr;
}

static struct value *
fence(struct frontend *fe, const struct call *call)
{
   texture_call_begin(fe, call);
   nir_scoped_memory_barrier(&fe->b, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL, nir_var_image);
   return nullptr;
}

/* Atomics work on the one channel of a 32-bit format, in the first of four lanes. */

enum {
   LOAD = -1,
   STORE = -2,
   SUBTRACT = -3
};

static void
take_relaxed_orders(struct texture_call *t, unsigned count)
{
   for (unsigned i = 0; i < count; i++)
      texture_call_choice(t, texture_call_take(t, OPERAND_INTEGER, 1), "memory order", 0,
                          0);
   texture_call_choice(t, texture_call_take(t, OPERAND_INTEGER, 1), "access", 0,
                       AIRLIFT_ACCESS_READ_WRITE);
   texture_call_end(t);
}

static nir_def *
atomic_access(const struct texture_call *t, const struct place *place, nir_atomic_op op,
              nir_def *data, nir_def *more_data)
{
   if (t->is_signed && op == nir_atomic_op_umin)
      op = nir_atomic_op_imin;
   if (t->is_signed && op == nir_atomic_op_umax)
      op = nir_atomic_op_imax;

   nir_def *old = storage_access(t,
                                 more_data ? nir_intrinsic_bindless_image_atomic_swap
                                           : nir_intrinsic_bindless_image_atomic,
                                 place, data, more_data, nir_type_invalid);
   nir_intrinsic_set_atomic_op(nir_def_as_intrinsic(old), op);
   nir_intrinsic_set_format(nir_def_as_intrinsic(old),
                            t->is_signed ? PIPE_FORMAT_R32_SINT : PIPE_FORMAT_R32_UINT);
   return old;
}

static struct value *
one_channel(struct frontend *fe, nir_def *x)
{
   nir_def *zero = nir_imm_int(&fe->b, 0);
   return fe_value_of(fe, nir_vec4(&fe->b, x, zero, zero, nir_imm_int(&fe->b, 1)));
}

/* A load or store is an atomic operation too, so that no cache comes between. */
static struct value *
atomic(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   struct texture_call t = texture_call_begin(fe, call);
   struct place place = take_place(&t);
   int op = call->row->data;

   nir_def *data = op == LOAD
                      ? nir_imm_int(b, 0)
                      : nir_channel(b, texture_call_take(&t, OPERAND_INTEGER, 4), 0);
   take_relaxed_orders(&t, 1);

   nir_def *old = atomic_access(&t, &place,
                                op == STORE ? nir_atomic_op_xchg
                                : op < 0    ? nir_atomic_op_iadd
                                            : (nir_atomic_op)op,
                                op == SUBTRACT ? nir_ineg(b, data) : data, nullptr);
   return op == STORE ? nullptr : one_channel(fe, old);
}

static struct value *
compare_exchange(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   struct texture_call t = texture_call_begin(fe, call);
   struct place place = take_place(&t);

   LLVMValueRef pointer =
      t.next < call->operand_count ? call_operand(call, t.next++) : nullptr;
   if (!pointer || LLVMGetTypeKind(LLVMTypeOf(pointer)) != LLVMPointerTypeKind)
      texture_call_misfit(&t);
   nir_def *desired = nir_channel(b, texture_call_take(&t, OPERAND_INTEGER, 4), 0);
   take_relaxed_orders(&t, 2);

   LLVMTypeRef i32 = LLVMInt32TypeInContext(fe->module->context);
   nir_def *expected = fe_load(fe, pointer, i32, 4)->lane[0];
   nir_def *old = atomic_access(&t, &place, nir_atomic_op_cmpxchg, expected, desired);
   fe_store(fe, pointer, i32, 4, fe_value_of(fe, old));
   return fe_value_of(fe, nir_ieq(b, old, expected));
}

#define ATOMIC(name, result, op)                                            \
   {"air.atomic_" name "_explicit_*", result " p1 ...", .emit = atomic, op, \
    .crosses_threads = true}

const struct intrinsic graphics_texel_intrinsics[] = {
   {"air.read_*", "_ p1 ...", .emit = read_texel},
   {"air.write_*", "void p1 ...", .emit = write_texel},
   {"air.fence_*", "void p1", .emit = fence},
   ATOMIC("load", "v4i32", LOAD),
   ATOMIC("store", "void", STORE),
   ATOMIC("exchange", "v4i32", nir_atomic_op_xchg),
   ATOMIC("fetch_add", "v4i32", nir_atomic_op_iadd),
   ATOMIC("fetch_sub", "v4i32", SUBTRACT),
   ATOMIC("fetch_and", "v4i32", nir_atomic_op_iand),
   ATOMIC("fetch_or", "v4i32", nir_atomic_op_ior),
   ATOMIC("fetch_xor", "v4i32", nir_atomic_op_ixor),
   ATOMIC("fetch_min", "v4i32", nir_atomic_op_umin),
   ATOMIC("fetch_max", "v4i32", nir_atomic_op_umax),
   {"air.atomic_compare_exchange_weak_explicit_*", "i1 p1 ...", .emit = compare_exchange,
    .crosses_threads = true},
   {0},
};
