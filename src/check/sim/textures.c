/* Texture instructions: category 5, and storage access in category 6. Operands are laid
 * out as Mesa's emit_tex() and ir3_a6xx.c lay them out.
 *
 * The sources of each are a texture slot, a sampler slot, and then its arguments.
 */
#include <math.h>

#include "floats.h"
#include "machine.h"

#define SLOT_SOURCES 2

/* Where each argument is among an op's sources. Zero is nowhere. */
struct layout {
   uint8_t axes, coordinates, reference, layer, sample, gradients, offsets, lod, min_lod;
   uint8_t first_end, end; /* of the instruction's two vectors */
};

/* One op, with its sources read. */
struct access {
   const struct wave *wave;
   const struct ir3_instruction *instr;
   struct layout at;
   unsigned texture_set, sampler_set;
   struct column sources[MAX_SOURCES];
   struct operand operands[MAX_SOURCES];
};

/* The result in one lane. */
typedef union texel lookup_t(const struct access *access,
                             struct texture_descriptor descriptor, unsigned lane);

static bool
is_fetch(opc_t opc)
{
   return opc == OPC_ISAM || opc == OPC_ISAML || opc == OPC_ISAMM;
}

static bool
has_gradients(opc_t opc)
{
   return opc == OPC_SAMGQ || opc == OPC_SAMGP3;
}

static struct layout
layout_of(const struct ir3_instruction *instr)
{
   struct layout at = {.axes = instr->flags & IR3_INSTR_3D ? 3 : 2};
   unsigned next = SLOT_SOURCES;
   opc_t opc = instr->opc;

#define PLACE(field, present, count) \
   (at.field = (present) ? (next += (count)) - (count) : 0)
   if (opc == OPC_GETSIZE || opc == OPC_GETBUF || opc == OPC_GETINFO) {
      PLACE(lod, opc == OPC_GETSIZE, 1);
      at.first_end = at.end = next;
      return at;
   }

   PLACE(coordinates, true, at.axes);
   PLACE(reference, instr->flags & IR3_INSTR_S, 1);
   PLACE(layer, instr->flags & IR3_INSTR_A, 1);
   PLACE(sample, opc == OPC_ISAMM, 1);
   next = has_gradients(opc) ? MAX2(next, SLOT_SOURCES + 4) : next;
   PLACE(gradients, has_gradients(opc), 2 * at.axes);
   at.first_end = next;

   PLACE(offsets, instr->flags & IR3_INSTR_O, at.axes);
   PLACE(lod, opc == OPC_SAML || opc == OPC_SAMB || opc == OPC_ISAML, 1);
   PLACE(min_lod, instr->flags & IR3_INSTR_CLP, 1);
   at.end = next;
   return at;
}

static uint32_t
integer_at(const struct access *access, unsigned source, unsigned lane)
{
   uint32_t bits = source ? access->sources[source].lane[lane] : 0;
   return access->operands[source].half ? (uint32_t)(int16_t)bits : bits;
}

static float
real_at(const struct access *access, unsigned source, unsigned lane)
{
   struct operand operand = access->operands[source];
   uint32_t bits = source ? access->sources[source].lane[lane] : 0;

   if (operand.half && operand.file == FILE_CONSTANT)
      bits = float_truncate_to_half(bits);
   return uif(operand.half ? float_from_half(bits) : float_flush(bits));
}

/* In a storage view, a cube is an array of faces. */
static void
check_shape(const struct access *access, struct texture_descriptor descriptor)
{
   const struct texture *texture = descriptor.texture;
   bool cube = texture->dimension == TEXTURE_CUBE, faces = cube && descriptor.storage;
   unsigned axes = texture->dimension == TEXTURE_3D || (cube && !faces) ? 3 : 2;
   bool layered = texture->array || faces;

   if (axes != access->at.axes ||
       (layered != (access->at.layer != 0) && access->instr->opc != OPC_GETLOD))
      wave_fault(access->wave, "does not fit the shape of its texture");
}

static float
implicit_lod(const struct access *access, const struct texture *texture,
             const struct sampler *sampler, const float coord[3], unsigned lane)
{
   float derivatives[2][3] = {0};

   for (unsigned axis = 0; axis < access->at.axes; axis++) {
      unsigned source = access->at.coordinates + axis;
      uint32_t quad[4];
      for (unsigned i = 0; i < 4; i++)
         quad[i] = fui(real_at(access, source, (lane & ~3u) + i));

      struct column column = {quad, access->sources[source].defined >> (lane & ~3u)};
      derivatives[0][axis] = wave_derivative(column, 0, 1, false);
      derivatives[1][axis] = wave_derivative(column, 0, 2, false);
   }
   return texture_lod(texture, sampler, coord, derivatives[0], derivatives[1]);
}

static float
level_of_detail(const struct access *access, const struct texture *texture,
                const struct sampler *sampler, const float coord[3], unsigned lane)
{
   const struct layout *at = &access->at;
   opc_t opc = access->instr->opc;
   float lod = real_at(access, at->lod, lane);

   if (at->gradients) {
      float gradients[2][3] = {0};
      for (unsigned i = 0; i < 2 * at->axes; i++)
         gradients[i / at->axes][i % at->axes] = real_at(access, at->gradients + i, lane);
      lod = texture_lod(texture, sampler, coord, gradients[0], gradients[1]);
   } else if (opc == OPC_SAM || opc == OPC_SAMB || opc == OPC_GETLOD) {
      lod += implicit_lod(access, texture, sampler, coord, lane);
   }
   return at->min_lod ? fmaxf(lod, real_at(access, at->min_lod, lane)) : lod;
}

static uint32_t
fixed_point(float lod)
{
   return (int32_t)floorf(fminf(fmaxf(lod, -128), 128) * 256);
}

static union texel
look_up_filtered(const struct access *access, struct texture_descriptor descriptor,
                 unsigned lane)
{
   const struct layout *at = &access->at;
   const struct sampler *sampler =
      wave_sampler(access->wave, access->sampler_set, access->sources[1].lane[lane]);
   opc_t opc = access->instr->opc;

   check_shape(access, descriptor);
   if (descriptor.storage)
      wave_fault(access->wave, "samples through a storage view");

   /* The hardware has no 1D textures, only flat 2D ones. */
   struct texture texture = *descriptor.texture;
   texture.dimension = texture.dimension == TEXTURE_1D ? TEXTURE_2D : texture.dimension;

   struct texture_lookup lookup = {
      .layer = (uint32_t)fminf(fmaxf(real_at(access, at->layer, lane), 0), UINT16_MAX),
      .compare = at->reference,
      .reference = real_at(access, at->reference, lane),
   };
   for (unsigned axis = 0; axis < at->axes; axis++) {
      lookup.coord[axis] = real_at(access, at->coordinates + axis, lane);
      lookup.offset[axis] =
         at->offsets ? (int)integer_at(access, at->offsets + axis, lane) : 0;
   }

   if (opc >= OPC_GATHER4R && opc <= OPC_GATHER4A)
      return texture_gather(&texture, sampler, &lookup, opc - OPC_GATHER4R);

   lookup.lod = level_of_detail(access, &texture, sampler, lookup.coord, lane);
   if (opc == OPC_GETLOD) {
      return (union texel){
         .u = {fixed_point(texture_clamp_lod(&texture, sampler, lookup.lod)),
               fixed_point(lookup.lod + sampler->lod_bias), JUNK, JUNK}};
   }
   return texture_sample(&texture, sampler, &lookup);
}

static struct texel_address
fetch_address(const struct access *access, unsigned lane)
{
   const struct layout *at = &access->at;
   uint32_t xyz[3] = {0};

   for (unsigned axis = 0; axis < at->axes; axis++) {
      xyz[axis] = integer_at(access, at->coordinates + axis, lane) +
                  (at->offsets ? integer_at(access, at->offsets + axis, lane) : 0);
   }
   return (struct texel_address){xyz[0],
                                 xyz[1],
                                 xyz[2],
                                 integer_at(access, at->layer, lane),
                                 integer_at(access, at->lod, lane),
                                 integer_at(access, at->sample, lane)};
}

static union texel
fetch_target(const struct access *access, const struct argument *target, unsigned lane)
{
   const struct sim_quad *quad = &access->wave->quads[lane / 4];
   const struct sim_fragment *fragment = &quad->lanes[lane % 4];
   struct texel_address address = fetch_address(access, lane);
   unsigned sample = access->wave->sim->function.sample_shading ? quad->sample_id : 0;

   if (access->instr->opc != OPC_ISAMM ||
       (float)address.x != floorf(fragment->position[0]) ||
       (float)address.y != floorf(fragment->position[1]) ||
       address.layer != quad->layer || address.sample != sample)
      wave_fault(access->wave, "reads a target elsewhere than at its fragment in lane %u",
                 lane);
   return fragment->colors[target->index];
}

static union texel
look_up_texel(const struct access *access, struct texture_descriptor descriptor,
              unsigned lane)
{
   struct texel_address address = fetch_address(access, lane);

   check_shape(access, descriptor);
   if (descriptor.storage)
      address.level = address.level ? UINT32_MAX : descriptor.level;
   return texture_fetch(descriptor.texture, address);
}

static union texel
look_up_size(const struct access *access, struct texture_descriptor descriptor,
             unsigned lane)
{
   const struct texture *texture = descriptor.texture;
   bool cubes = texture->dimension == TEXTURE_CUBE && !descriptor.storage;
   union texel size = {.u[3] = texture->layers / (cubes ? 6 : 1)};

   if (access->instr->opc == OPC_GETINFO)
      return (union texel){.u = {JUNK, JUNK, texture->levels, texture->samples}};
   if ((access->instr->opc == OPC_GETBUF) != (texture->dimension == TEXTURE_BUFFER))
      wave_fault(access->wave, "does not fit the shape of its texture");

   texture_level_size(
      texture, descriptor.level + integer_at(access, access->at.lod, lane), size.u);
   return size;
}

/* A narrower type truncates, like any other conversion. */
static void
write_texels(struct wave *wave, const struct operand *results, unsigned count,
             type_t type, const union texel texels[MAX_LANES])
{
   uint32_t values[MAX_LANES];

   for (unsigned c = 0; c < count; c++) {
      foreach_lane (lane, wave->span->lanes)
         values[lane] = type == TYPE_F16 ? float_truncate_to_half(texels[lane].u[c])
                                         : texels[lane].u[c];
      wave_write_defined(wave, results[c], values);
   }
}

static void
read_sources(struct access *access, const struct op *op, lanes_t lanes,
             uint32_t scratch[MAX_SOURCES][MAX_LANES])
{
   for (unsigned i = 0; i < op->source_count; i++) {
      if (i < SLOT_SOURCES)
         wave_slots(access->wave, op->sources[i], scratch[i]);
      wave_require(access->wave, op->sources[i], lanes, scratch[i]);
      access->sources[i] = wave_read(access->wave, op->sources[i], scratch[i]);
      access->operands[i] = op->sources[i];
   }
}

static void
look_up(const struct access *access, lookup_t *lookup, union texel texels[MAX_LANES])
{
   foreach_lane (lane, access->wave->span->lanes) {
      struct texture_descriptor descriptor =
         wave_texture(access->wave, access->texture_set, access->sources[0].lane[lane]);

      if (descriptor.target)
         texels[lane] = fetch_target(access, descriptor.target, lane);
      else
         texels[lane] =
            descriptor.texture ? lookup(access, descriptor, lane) : (union texel){0};
   }
}

static void
run_texture(struct wave *wave, const struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   struct access access = {wave, instr, layout_of(instr), instr->cat5.tex_base,
                           op->offset};
   uint32_t scratch[MAX_SOURCES][MAX_LANES];
   union texel texels[MAX_LANES];

   if (op->result_count == 0)
      return;

   read_sources(&access, op, wave->span->lanes, scratch);
   look_up(&access,
           is_fetch(instr->opc)    ? look_up_texel
           : access.at.coordinates ? look_up_filtered
                                   : look_up_size,
           texels);
   write_texels(wave, op->results, op->result_count, instr->cat5.type, texels);
}

void
wave_prefetch(struct wave *wave, const struct prefetch *prefetch,
              const struct column coordinates[2])
{
   const struct ir3_instruction sam = {.opc = OPC_SAM};
   struct access access = {wave, &sam, layout_of(&sam), AIRLIFT_SET_TEXTURE,
                           AIRLIFT_SET_SAMPLER};
   const struct operand *results = prefetch->result.components;
   uint32_t slots[SLOT_SOURCES][MAX_LANES];
   union texel texels[MAX_LANES];
   type_t type = TYPE_F32;

   foreach_lane (lane, wave->span->lanes) {
      slots[0][lane] = prefetch->texture_slot;
      slots[1][lane] = prefetch->sampler_slot;
   }
   for (unsigned i = 0; i < 2; i++) {
      access.sources[i].lane = slots[i];
      access.sources[SLOT_SOURCES + i] = coordinates[i];
   }
   look_up(&access, look_up_filtered, texels);

   const struct texture *texture =
      wave_texture(wave, AIRLIFT_SET_TEXTURE, prefetch->texture_slot).texture;
   for (unsigned c = 0; c < 4; c++) {
      if (results[c].half && texture && !texture_format_is_integer(texture->format))
         type = TYPE_F16;
   }
   write_texels(wave, results, 4, type, texels);
}

/* Sets op->offset to the sampler's set. Returns how many of the assembly's sources it
 * took. */
static unsigned
decode_slots(struct decoder *decoder, struct op *op, unsigned a1)
{
   const struct ir3_instruction *instr = op->instr;
   bool has_a1 = instr->flags & IR3_INSTR_A1EN;

   op->offset = (int)(has_a1 ? a1 & 7 : instr->cat5.tex_base);
   if (instr->flags & IR3_INSTR_S2EN) {
      decode_vector(decoder, op, instr->srcs[0], 2, false);
      return 1;
   }

   decode_operand(decoder, op, immediate_operand(instr->cat5.tex));
   decode_operand(decoder, op, immediate_operand(has_a1 ? a1 >> 3 : instr->cat5.samp));
   return 0;
}

/* Without a result, it only warms the descriptor cache. */
static void
decode_texture(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   struct layout at = layout_of(instr);
   bool has_a1 = instr->flags & IR3_INSTR_A1EN;

   decode_results(op, instr->dsts[0], instr->dsts[0]->wrmask,
                  type_size(instr->cat5.type) < 32);
   if (!(instr->flags & IR3_INSTR_B) ||
       (instr->flags & (IR3_INSTR_P | IR3_INSTR_V | IR3_INSTR_RCK)))
      decode_fault(decoder, op, "is a form of texture access that airlift never uses");
   if (op->result_count == 0)
      return;

   /* a1.x is needed first, but belongs last among the sources. */
   unsigned a1 = has_a1 ? decode_a1(decoder, op) : 0;
   op->source_count = 0;

   unsigned next = decode_slots(decoder, op, a1);
   unsigned lengths[] = {at.first_end - SLOT_SOURCES, at.end - at.first_end};
   for (unsigned i = 0; i < ARRAY_SIZE(lengths) && lengths[i]; i++, next++) {
      if (next + has_a1 >= instr->srcs_count) {
         decode_fault(decoder, op, "lacks an operand");
         return;
      }
      decode_vector(decoder, op, instr->srcs[next], lengths[i],
                    instr->srcs[next]->flags & IR3_REG_HALF);
   }

   if (has_a1)
      decode_a1(decoder, op);
}

/* Storage access */

static struct texel_address
storage_address(const struct access *access, struct texture_descriptor descriptor,
                unsigned lane)
{
   const struct texture *texture = descriptor.texture;
   bool linear = texture->dimension == TEXTURE_1D || texture->dimension == TEXTURE_BUFFER;
   bool layered = texture->array || texture->dimension == TEXTURE_CUBE;
   unsigned axes = linear ? 1 : texture->dimension == TEXTURE_3D ? 3 : 2;
   uint32_t xyz[3] = {0};

   if (!descriptor.storage || axes + layered != access->instr->cat6.d)
      wave_fault(access->wave, "does not fit the shape or the view of its texture");

   for (unsigned axis = 0; axis < axes; axis++)
      xyz[axis] = integer_at(access, SLOT_SOURCES + axis, lane);
   return (struct texel_address){
      xyz[0], xyz[1], xyz[2], layered ? integer_at(access, SLOT_SOURCES + axes, lane) : 0,
      descriptor.level};
}

static union texel
load_storage(const struct access *access, struct texture_descriptor descriptor,
             unsigned lane)
{
   return texture_fetch(descriptor.texture, storage_address(access, descriptor, lane));
}

static union texel
store_storage(const struct access *access, struct texture_descriptor descriptor,
              unsigned lane)
{
   type_t type = access->instr->cat6.type;
   union texel texel = {.u = {JUNK, JUNK, JUNK, JUNK}};

   for (unsigned c = 0; c < access->instr->cat6.iim_val; c++) {
      unsigned source = SLOT_SOURCES + access->instr->cat6.d + c;
      texel.u[c] = type == TYPE_F16   ? fui(real_at(access, source, lane))
                   : type == TYPE_S16 ? integer_at(access, source, lane)
                                      : access->sources[source].lane[lane];
   }
   if (!(access->wave->helpers & LANE(lane)))
      texture_store(descriptor.texture, storage_address(access, descriptor, lane), texel);
   return texel;
}

static union texel
update_storage(const struct access *access, struct texture_descriptor descriptor,
               unsigned lane)
{
   const struct op *op = access->wave->op;
   unsigned value = SLOT_SOURCES + op->instr->cat6.d, expected = op->source_count - 1;
   uint8_t *memory =
      texture_locate(descriptor.texture, storage_address(access, descriptor, lane));
   union texel old = {0};

   if (texture_format_bytes(descriptor.texture->format) != sizeof(uint32_t))
      wave_fault(access->wave, "needs a texture of 32-bit texels");
   if (!memory || (access->wave->helpers & LANE(lane)))
      return old;

   memcpy(&old.u[0], memory, sizeof(uint32_t));
   uint32_t new = atomic_result(op, old.u[0], integer_at(access, value, lane),
                                integer_at(access, expected, lane));
   memcpy(memory, &new, sizeof(new));
   return old;
}

static void
run_storage(struct wave *wave, const struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   struct access access = {wave, instr, .texture_set = instr->cat6.base};
   uint32_t scratch[MAX_SOURCES][MAX_LANES];
   union texel texels[MAX_LANES];

   read_sources(&access, op, wave->span->lanes & ~wave->helpers, scratch);
   look_up(&access,
           instr->opc == OPC_LDIB   ? load_storage
           : instr->opc == OPC_STIB ? store_storage
                                    : update_storage,
           texels);
   write_texels(wave, op->results, op->result_count, instr->cat6.type, texels);
}

static void
decode_storage(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   bool half = type_size(instr->cat6.type) < 32;

   if (!(instr->flags & IR3_INSTR_B) || !instr->cat6.typed ||
       (instr->flags & (IR3_INSTR_IMM_OFFSET | IR3_INSTR_RCK)) ||
       (half && is_atomic(instr->opc))) {
      decode_fault(decoder, op, "is a form of storage access that airlift never uses");
      return;
   }

   decode_vector(decoder, op, instr->srcs[0], 1, false);
   decode_operand(decoder, op, immediate_operand(0));
   decode_vector(decoder, op, instr->srcs[1], instr->cat6.d, false);

   if (instr->opc == OPC_LDIB) {
      decode_results(op, instr->dsts[0], BITFIELD_MASK(instr->cat6.iim_val), half);
   } else if (instr->opc == OPC_STIB) {
      decode_vector(decoder, op, instr->srcs[3], instr->cat6.iim_val, half);
   } else {
      /* One vector holds the result, the value, and what a compare-exchange expects. */
      struct ir3_register data = *instr->srcs[2];
      decode_results(op, &data, 1, false);
      data.num++;
      decode_vector(decoder, op, &data, instr->opc == OPC_ATOMIC_B_CMPXCHG ? 2 : 1,
                    false);
   }
}

/* Others */

static void
run_sample_position(struct wave *wave, const struct op *op)
{
   uint32_t scratch[MAX_LANES];
   const uint32_t *ids = wave_require(wave, op->sources[0], wave->span->lanes, scratch);
   union texel offsets[MAX_LANES];

   foreach_lane (lane, wave->span->lanes) {
      offsets[lane] = (union texel){.u = {JUNK, JUNK, JUNK, JUNK}};
      for (unsigned axis = 0; axis < 2 && ids[lane] < wave->sim->samples; axis++)
         offsets[lane].f[axis] =
            sim_sample_position(wave->sim->samples, ids[lane], axis) - 0.5f;
   }
   write_texels(wave, op->results, op->result_count, op->instr->cat5.type, offsets);
}

static void
decode_sample_position(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;

   decode_operand(decoder, op, operand_from_ir3(instr->srcs[0]));
   decode_results(op, instr->dsts[0], instr->dsts[0]->wrmask,
                  type_size(instr->cat5.type) < 32);
}

static void
decode_descriptor_prefetch(struct decoder *decoder, struct op *op)
{
   if (op->instr->dsts[0]->num != REGISTER_NONE)
      decode_fault(decoder, op, "is a query that airlift never uses");
}

#define TEXTURE(name) {OPC_##name, run_texture, decode_texture, LATENCY_SY}
#define ATOMIC(name) {OPC_ATOMIC_B_##name, run_storage, decode_storage, LATENCY_SY}

/* Outside fragment functions and kernels, samgq takes four instructions. Only the last
 * is given a result.
 */
/* clang-format off */
const struct opcode texture_opcodes[] = {
   TEXTURE(SAM),      TEXTURE(SAMB),     TEXTURE(SAML),     TEXTURE(SAMGQ),
   TEXTURE(ISAM),     TEXTURE(ISAML),    TEXTURE(ISAMM),    TEXTURE(GETLOD),
   TEXTURE(GATHER4R), TEXTURE(GATHER4G), TEXTURE(GATHER4B), TEXTURE(GATHER4A),
   TEXTURE(GETSIZE),  TEXTURE(GETBUF),   TEXTURE(GETINFO),  TEXTURE(SAMGP3),
   {OPC_SAMGP0, run_texture}, {OPC_SAMGP1, run_texture}, {OPC_SAMGP2, run_texture},
   {OPC_RESINFO, run_texture, decode_descriptor_prefetch},
   {OPC_RGETPOS, run_sample_position, decode_sample_position, LATENCY_SY},
   {OPC_LDIB, run_storage, decode_storage, LATENCY_SY},
   {OPC_STIB, run_storage, decode_storage, LATENCY_SS},
   ATOMIC(ADD), ATOMIC(XCHG), ATOMIC(CMPXCHG), ATOMIC(MIN),
   ATOMIC(MAX), ATOMIC(AND),  ATOMIC(OR),      ATOMIC(XOR),
   {0},
};
/* clang-format on */
