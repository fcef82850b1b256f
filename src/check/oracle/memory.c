/* Memory that checks bounds, remembers what is undefined or inexact, and notices races.
 */
#include "util/hash_table.h"

#include "number.h"

/* A stamp says when a byte was last read or written, and by whom. Accesses that nothing
 * orders share one stamp, with a flag.
 */
#define STAMP_SEVERAL_LANES (1u << 10)
#define STAMP_SEVERAL_WARPS (1u << 11)
#define STAMP_TIME_SHIFT 12
#define STAMP_WHO BITFIELD_MASK(STAMP_TIME_SHIFT)
#define STAMP_WARP (STAMP_SEVERAL_WARPS | (ORACLE_MAX_THREADS - ORACLE_LANES))

#define BYTES_PER_STEP 64 /* of clearing memory */

static inline struct chapter *
existing_chapter(const struct region *region, uint32_t offset)
{
   unsigned index = offset / CHAPTER_BYTES;
   return index < util_dynarray_num_elements(&region->chapters, struct chapter *)
             ? *util_dynarray_element(&region->chapters, struct chapter *, index)
             : nullptr;
}

static inline struct page *
existing_page(const struct region *region, uint32_t offset)
{
   const struct chapter *chapter = existing_chapter(region, offset);
   return chapter ? chapter->pages[offset % CHAPTER_BYTES / PAGE_BYTES] : nullptr;
}

static void *
take_zeroed(struct oracle *o, struct pool *pool, size_t size)
{
   o->status.steps += size / BYTES_PER_STEP;
   return memset(pool_take(o, pool, size), 0, size);
}

static ATTRIBUTE_NOINLINE struct page *
new_page(struct oracle *o, struct region *region, uint32_t offset)
{
   size_t needed = (offset / CHAPTER_BYTES + 1) * sizeof(struct chapter *);
   if (needed > region->chapters.size) {
      size_t added = needed - region->chapters.size;
      memset(util_dynarray_grow(&region->chapters, char, added), 0, added);
      o->status.steps += added / BYTES_PER_STEP;
   }

   struct chapter **chapter =
      util_dynarray_element(&region->chapters, struct chapter *, offset / CHAPTER_BYTES);
   *chapter = *chapter ?: take_zeroed(o, &o->chapters, sizeof(**chapter));
   return (*chapter)->pages[offset % CHAPTER_BYTES / PAGE_BYTES] =
             take_zeroed(o, &o->pages, sizeof(struct page));
}

static ALWAYS_INLINE struct page *
page_at(struct oracle *o, struct region *region, uint32_t offset)
{
   return existing_page(region, offset) ?: new_page(o, region, offset);
}

static inline struct byte *
byte_at(const struct place *place, uint32_t offset)
{
   offset += place->offset;
   return &page_at(place->warp->oracle, place->region, offset)
              ->bytes[offset % PAGE_BYTES];
}

/* The same, given the byte before it or nullptr. */
static ALWAYS_INLINE struct byte *
byte_after(const struct place *place, struct byte *before, uint32_t offset)
{
   return likely(before && (place->offset + offset) % PAGE_BYTES)
             ? before + 1
             : byte_at(place, offset);
}

static inline sources_t *
sources_at(const struct place *place, uint32_t offset)
{
   offset += place->offset;
   struct page *page = page_at(place->warp->oracle, place->region, offset);
   return &page->sources[offset % PAGE_BYTES / 4];
}

struct region *
region_at(const struct oracle *o, uint64_t address)
{
   uint64_t number = address >> ORACLE_ADDRESS_SHIFT;
   if (number < FIRST_OWN_REGION)
      return o->buffer_at[number];
   number -= FIRST_OWN_REGION;
   return number < util_dynarray_num_elements(&o->regions, struct region *)
             ? *util_dynarray_element(&o->regions, struct region *, number)
             : nullptr;
}

struct place
place_in(struct warp *w, const struct op *op, unsigned lane, struct region *region,
         uint32_t offset, sources_t sources)
{
   return (struct place){
      .warp = w,
      .op = op,
      .region = region,
      .offset = offset,
      .stamp = w->oracle->clock << STAMP_TIME_SHIFT | (w->index * ORACLE_LANES + lane),
      .sources = sources,
      .is_helper = w->helpers >> lane & 1 && region->space != AIR_SPACE_THREAD,
   };
}

/* Where a lane's copy of an alloca starts. */
static uint32_t
private_offset(const struct warp *w, const struct region *region, unsigned lane)
{
   return (w->slot * ORACLE_LANES + lane) * align(region->limit, 4);
}

struct place
place_of(struct warp *w, const struct op *op, unsigned lane, uint64_t address,
         uint64_t size, unsigned alignment, sources_t sources)
{
   struct region *region = region_at(w->oracle, address);
   uint64_t offset = region ? address - region->base : 0;
   if (unlikely(!region || offset > region->limit || size > region->limit - offset))
      fault(w, op, ORACLE_OUT_OF_BOUNDS, sources);
   if (unlikely(address & (alignment - 1)))
      fault(w, op, ORACLE_MISALIGNED, sources);

   region->extent = MAX2(region->extent, offset + size);
   if (region->space == AIR_SPACE_DEVICE)
      w->oracle->status.roles.addresses |= sources;
   if (region->space == AIR_SPACE_THREAD)
      offset += private_offset(w, region, lane);
   return place_in(w, op, lane, region, offset, sources);
}

/* Races */

/* Whether an earlier access must come before this one. With `lockstep`, all of one
 * warp's do.
 */
static inline bool
is_ordered(const struct place *place, uint32_t earlier, bool lockstep)
{
   const struct oracle *o = place->warp->oracle;
   uint32_t time = earlier >> STAMP_TIME_SHIFT, differ = earlier ^ place->stamp;
   if (time < o->group_synced)
      return !earlier || time >= o->group_start;
   if (differ & STAMP_WARP)
      return false;
   return lockstep || time < place->warp->synced ||
          !((differ & STAMP_WHO) | (earlier & STAMP_SEVERAL_LANES));
}

static inline uint32_t
joined_stamp(const struct place *place, uint32_t earlier)
{
   if (is_ordered(place, earlier, false))
      return place->stamp;
   if (earlier >> STAMP_TIME_SHIFT < place->warp->oracle->group_start)
      return earlier;
   return place->stamp | ((earlier ^ place->stamp) & STAMP_WARP ? STAMP_SEVERAL_WARPS
                                                                : STAMP_SEVERAL_LANES);
}

/* Kernels rely on lockstep in threadgroup memory. Elsewhere a barrier is needed. */
static bool
in_lockstep(const struct place *place)
{
   return place->region->space == AIR_SPACE_THREADGROUP;
}

static void
race(const struct place *place, const struct byte *byte)
{
   fault(place->warp, place->op,
         byte->reduction || place->is_atomic ? ORACLE_ATOMIC_ORDER : ORACLE_RACE,
         place->sources);
}

static inline void
note_read(const struct place *place, struct byte *byte)
{
   if (!is_ordered(place, byte->write_stamp, in_lockstep(place) && !byte->reduction))
      race(place, byte);
   byte->read_stamp = joined_stamp(place, byte->read_stamp);
}

/* No barrier orders two threadgroups, but they share only device memory. */
static bool
is_recent(const struct place *place, uint32_t stamp)
{
   return stamp && (place->region->space != AIR_SPACE_THREADGROUP ||
                    stamp >> STAMP_TIME_SHIFT >= place->warp->oracle->group_synced);
}

static inline void
note_write(const struct place *place, struct byte *byte, bool changes)
{
   /* Two lanes' writes are in order only if a read came between: a compiler merges them.
    */
   bool lockstep = in_lockstep(place) && byte->read_stamp;

   /* Writing what is there is harmless, unless it could come before another value's read.
    */
   if (!changes) {
      if (byte->replaced && !is_ordered(place, byte->write_stamp, in_lockstep(place)))
         race(place, byte);
      byte->write_stamp = joined_stamp(place, byte->write_stamp);
      return;
   }

   if (!is_ordered(place, byte->write_stamp, lockstep) ||
       !is_ordered(place, byte->read_stamp, lockstep))
      race(place, byte);
   byte->replaced = is_recent(place, byte->read_stamp) ||
                    (byte->replaced && is_recent(place, byte->write_stamp));
   byte->write_stamp = place->stamp;
   byte->read_stamp = 0;
}

/* Loads and stores */

static void
fill_bytes(const struct place *place, struct oracle_fill fill)
{
   struct place start = *place;
   start.offset = fill.offset;
   for (unsigned i = 0; i < fill.size; i++) {
      struct byte *byte = byte_at(&start, i);
      if (byte->made || byte->written)
         continue;
      byte->made = true;
      byte->value = byte->initial = fill.bits >> 8 * i;
      *sources_at(&start, i) |= fill.sources;
   }
}

/* Gives contents to byte `offset` of the place, which is read as part of `type`. */
static void
make_up(const struct place *place, uint32_t offset, struct leaf type, bool typed)
{
   const struct region *region = place->region;
   const struct oracle_host *host = &place->warp->oracle->host;
   uint32_t at = place->offset + offset;

   if (region->contents) {
      fill_bytes(place,
                 (struct oracle_fill){at, 1, region->contents[at], region->sources});
   } else if (region->buffer >= 0 && region->space != AIR_SPACE_THREADGROUP) {
      /* What is left of a scalar that was partly made is plain bytes. */
      struct oracle_read read = {
         .buffer = region->buffer,
         .type = offset == type.offset ? type : (struct leaf){.bits = 8},
         .typed = typed,
         .fixed = place->op->flags & OP_FIXED_ADDRESS,
         .boolean = place->op->flags & OP_BOOLEAN,
      };
      read.type.offset = at;
      fill_bytes(place, host->fill(host->data, &read));
      place->warp->oracle->status.steps += 4;
   } else {
      byte_at(place, offset)->unknown = 0xff;
      *sources_at(place, offset) |= region->shared ? SOURCE_MISSING : 0;
   }
}

static ALWAYS_INLINE struct byte *
read_byte(const struct place *place, struct byte *before, uint32_t offset,
          struct leaf type, bool typed)
{
   struct byte *byte = byte_after(place, before, offset);
   if (unlikely(!byte->made && !byte->written))
      make_up(place, offset, type, typed);
   return byte;
}

static inline struct cell
load(const struct place *place, struct leaf type, bool is_noted, sources_t *sources)
{
   struct cell cell = {0};
   struct byte *byte = nullptr;

   for (unsigned i = 0; i < leaf_bytes(type); i++) {
      byte = read_byte(place, byte, type.offset + i, type, true);
      if (is_noted)
         note_read(place, byte);
      cell.bits |= (uint64_t)byte->value << 8 * i;
      cell.unknown |= (uint64_t)byte->unknown << 8 * i;

      if (i == 0 && byte->first && formats[byte->format].bits == type.bits) {
         cell.format = byte->format;
         cell.error = byte->error;
      } else if (i > 0 && (byte->first || byte->format != cell.format)) {
         cell.format = FORMAT_NONE;
         cell.error = 0;
      }
   }
   *sources |= *sources_at(place, type.offset);

   uint64_t mask = BITFIELD64_MASK(type.bits);
   cell.bits &= mask;
   cell.unknown &= mask;
   return cell;
}

struct cell
memory_load(const struct place *place, struct leaf type, sources_t *sources)
{
   struct cell cell = load(place, type, place->region->shared, sources);
   return place->op->flags & OP_BOOLEAN && cell.bits > 1 ? undefined(type.bits) : cell;
}

static bool
may_write(const struct place *place)
{
   if (unlikely(!place->region->writable))
      fault(place->warp, place->op, ORACLE_READ_ONLY, place->sources);
   return !place->is_helper;
}

static ALWAYS_INLINE void
write_byte(const struct place *place, struct byte *byte, struct byte new, bool is_noted)
{
   if (is_noted) {
      bool changes = !(byte->made || byte->written) || byte->value != new.value ||
                     byte->unknown != new.unknown || byte->error != new.error;
      note_write(place, byte, changes);
   }
   byte->value = new.value;
   byte->unknown = new.unknown;
   byte->written = true;
   byte->first = new.first;
   byte->format = new.format;
   byte->reduction = new.reduction;
   byte->error = new.error;
}

static void
set_sources(const struct place *place, uint32_t offset, sources_t sources)
{
   *sources_at(place, offset) = sources;
   if (place->region->space != AIR_SPACE_DEVICE)
      return;

   struct oracle_status *status = &place->warp->oracle->status;
   unsigned thread = place->stamp % ORACLE_MAX_THREADS;
   status->writers[0] = status->output_sources ? status->writers[0] : thread;
   status->writers[1] = thread;
   status->output_sources |= sources | place->sources;
}

static inline void
store(const struct place *place, struct leaf type, struct cell cell, unsigned reduction,
      sources_t sources)
{
   if (!may_write(place))
      return;

   struct byte *byte = nullptr;
   bool is_float = cell.format && formats[cell.format].bits == type.bits;
   for (unsigned i = 0; i < leaf_bytes(type); i++) {
      struct byte new = {
         .value = cell.bits >> 8 * i,
         .unknown = cell.unknown >> 8 * i,
         .first = is_float && i == 0,
         .format = is_float ? cell.format : FORMAT_NONE,
         .reduction = reduction,
         .error = is_float ? cell.error : 0,
      };
      byte = byte_after(place, byte, type.offset + i);
      write_byte(place, byte, new, place->region->shared && !reduction);
   }
   set_sources(place, type.offset, sources);
}

void
memory_store(const struct place *place, struct leaf type, struct cell cell,
             sources_t sources)
{
   store(place, type, cell, 0, sources);
}

struct cell
memory_begin_atomic(const struct place *place, struct leaf type, unsigned reduction,
                    sources_t *sources)
{
   if (place->is_helper)
      return undefined(type.bits);

   for (unsigned i = 0; i < leaf_bytes(type); i++) {
      struct byte *byte = byte_at(place, i);
      bool commutes = reduction && byte->reduction == reduction;
      if ((!commutes && !is_ordered(place, byte->write_stamp, false)) ||
          (reduction && !is_ordered(place, byte->read_stamp, false)))
         race(place, byte);
      if (reduction)
         byte->write_stamp = joined_stamp(place, byte->write_stamp);
      else
         byte->read_stamp = joined_stamp(place, byte->read_stamp);
   }
   return load(place, type, false, sources);
}

void
memory_end_atomic(const struct place *place, struct leaf type, unsigned reduction,
                  struct cell cell, sources_t sources)
{
   store(place, type, cell, reduction, sources);
}

void
memory_copy(const struct place *to, const struct place *from, unsigned size)
{
   if (!may_write(to))
      return;

   /* Overlapping places are copied as memmove() copies them. */
   bool backwards = to->region == from->region && to->offset > from->offset;
   for (unsigned n = 0; n < size; n++) {
      unsigned i = backwards ? size - 1 - n : n;
      struct byte *byte =
         read_byte(from, nullptr, i, (struct leaf){.offset = i, .bits = 8}, false);
      if (from->region->shared)
         note_read(from, byte);

      struct byte new = *byte;
      new.reduction = 0;
      write_byte(to, byte_at(to, i), new, to->region->shared);
      if (i % 4 == 0)
         set_sources(to, i, *sources_at(from, i));
   }
}

/* Instructions */

static unsigned
layout_bytes(const struct layout *layout)
{
   struct leaf last = layout->leaves[MAX2(layout->count, 1) - 1];
   return last.offset + leaf_bytes(last);
}

static struct place
operand_place(struct warp *w, const struct op *op, unsigned operand, unsigned lane,
              uint64_t size, unsigned alignment)
{
   uint32_t pointer = operand_reg(op, operand, 0);
   return place_of(w, op, lane, certain(w, op, pointer, lane), size, alignment,
                   w->regs[pointer].sources);
}

/* A choice among table entries or private variables is made by the address. */
static sources_t
index_sources(const struct place *place)
{
   return place->region->buffer < 0 ? place->sources : 0;
}

static void
run_load(struct warp *w, const struct op *op)
{
   const struct layout *layout = op->result->layout;
   struct place places[ORACLE_LANES];
   unsigned first = first_lane(w), size = layout_bytes(layout);

   places[first] = operand_place(w, op, 0, first, size, op->immediate);
   uint32_t lanes = w->active;
   if (reg_is_uniform(w, &w->regs[operand_reg(op, 0, 0)]) &&
       places[first].region->space != AIR_SPACE_THREAD) {
      lanes = 1u << first;
      places[first].stamp |= lanes == w->active ? 0 : STAMP_SEVERAL_LANES;
   }
   u_foreach_bit (lane, lanes & (lanes - 1))
      places[lane] = operand_place(w, op, 0, lane, size, op->immediate);

   for (unsigned i = 0; i < layout->count; i++) {
      struct cell cells[ORACLE_LANES];
      sources_t sources = index_sources(&places[first]);
      u_foreach_bit (lane, lanes)
         cells[lane] = memory_load(&places[lane], layout->leaves[i], &sources);
      if (lanes == w->active)
         write_cells(w, op->result->regs[i], cells, sources);
      else
         write_uniform(w, op->result->regs[i], cells[first], sources);
   }
   w->oracle->status.steps += (uint64_t)(2 + 2 * layout->count) * util_bitcount(lanes);
}

static void
run_store(struct warp *w, const struct op *op)
{
   const struct operand *value = op->operands[0];
   unsigned size = layout_bytes(value->layout);

   u_foreach_bit (lane, w->active) {
      struct place place = operand_place(w, op, 1, lane, size, op->immediate);
      for (unsigned i = 0; i < value->layout->count; i++) {
         const struct reg *reg = &w->regs[value->regs[i]];
         memory_store(&place, value->layout->leaves[i], *reg_cell(reg, lane),
                      reg->sources);
      }
   }
   w->oracle->status.steps +=
      (uint64_t)(2 + 3 * value->layout->count) * util_bitcount(w->active);
}

static struct place
range_place(struct warp *w, const struct op *op, unsigned operand, unsigned lane,
            uint64_t size)
{
   uint32_t pointer = operand_reg(op, operand, 0);
   sources_t sources = operand_sources(w, op);
   spend(w, op, size / 2, sources);

   unsigned kind = LLVMGetEnumAttributeKindForName("align", 5);
   LLVMAttributeRef align =
      LLVMGetCallSiteEnumAttribute(op->instruction, operand + 1, kind);
   return place_of(w, op, lane, certain(w, op, pointer, lane), size,
                   align ? LLVMGetEnumAttributeValue(align) : 1, sources);
}

static void
run_memcpy(struct warp *w, const struct op *op)
{
   u_foreach_bit (lane, w->active) {
      uint64_t size = certain(w, op, operand_reg(op, 2, 0), lane);
      if (size == 0)
         continue;
      struct place to = range_place(w, op, 0, lane, size);
      struct place from = range_place(w, op, 1, lane, size);
      memory_copy(&to, &from, size);
   }
}

static void
run_memset(struct warp *w, const struct op *op)
{
   u_foreach_bit (lane, w->active) {
      uint64_t size = certain(w, op, operand_reg(op, 2, 0), lane);
      if (size == 0)
         continue;
      struct place to = range_place(w, op, 0, lane, size);
      const struct cell *value = operand_cell(w, op, 1, 0, lane);
      struct byte new = {.value = value->bits, .unknown = value->unknown},
                  *byte = nullptr;
      for (unsigned i = 0; may_write(&to) && i < size; i++)
         write_byte(&to, byte = byte_after(&to, byte, i), new, to.region->shared);
   }
}

/* The start of a variable's lifetime makes it undefined. */
static void
run_forget(struct warp *w, const struct op *op)
{
   uint64_t address = operand_cell(w, op, op->operand_count - 1, 0, first_lane(w))->bits;
   const struct region *region = region_at(w->oracle, address);
   if (!region || region->space != AIR_SPACE_THREAD)
      return;

   u_foreach_bit (lane, w->active) {
      uint32_t offset = private_offset(w, region, lane), end = offset + region->limit;
      for (uint32_t next; offset < end; offset = next) {
         struct page *page = existing_page(region, offset);
         next = MIN2(end, (offset / PAGE_BYTES + 1) * PAGE_BYTES);
         if (page)
            memset(&page->bytes[offset % PAGE_BYTES], 0,
                   (next - offset) * sizeof(struct byte));
         w->oracle->status.steps += page ? 1 + (next - offset) / 16 : 0;
      }
   }
}

static void
run_is_defined(struct warp *w, const struct op *op)
{
   const struct region *region =
      region_at(w->oracle, certain_uniform(w, op, operand_reg(op, 0, 0)));
   if (!region)
      fault(w, op, ORACLE_OUT_OF_BOUNDS, 0);
   write_uniform(w, op->result->regs[0], known(region->defined), region->sources);
}

const struct row memory_rows[] = {
   {"load", .run = run_load},
   {"store", .run = run_store},
   {"memcpy", .run = run_memcpy},
   {"memmove", .run = run_memcpy},
   {"memset", .run = run_memset},
   {"lifetime.start", .run = run_forget},
   {"is_function_constant_defined", .run = run_is_defined},
   {"lifetime.end"},
   {"invariant"},
   {"dbg"},
   {"donothing"},
   {"sideeffect"},
   {"experimental.noalias.scope.decl"},
   {0},
};

/* The host's side */

static struct region *
global_region(const struct oracle *o, LLVMValueRef global)
{
   struct hash_entry *entry = _mesa_hash_table_search(o->globals, global);
   return entry ? entry->data : nullptr;
}

void
memory_reset(struct oracle *o)
{
   util_dynarray_foreach (&o->regions, struct region *, region)
      util_dynarray_clear(&(*region)->chapters);
   util_dynarray_foreach (&o->textures, struct bound_texture *, texture)
      ralloc_free(*texture);
   util_dynarray_clear(&o->textures);
   util_dynarray_clear(&o->samplers);
   memset(o->buffer_at, 0, sizeof(o->buffer_at));
   o->buffer_count = o->chapters.used = o->pages.used = 0;

   for (unsigned i = 0; i < o->module->constant_count; i++)
      oracle_set_constant(o, &o->module->constants[i], nullptr, 0);
}

void
oracle_set_constant(struct oracle *o, const struct air_constant *constant,
                    const uint8_t *value, sources_t sources)
{
   static const uint8_t zeros[AIRLIFT_MAX_CONSTANT_BYTES];
   struct region *region = global_region(o, constant->global);
   if (region) {
      memcpy(region->contents, value ?: zeros, MIN2(region->limit, sizeof(zeros)));
      region->defined = value;
      region->sources = sources;
   }
}

uint64_t
oracle_global(struct oracle *o, LLVMValueRef global)
{
   const struct region *region = global_region(o, global);
   const struct page *page = region ? existing_page(region, 0) : nullptr;
   uint64_t value = 0;

   for (unsigned i = 0; region && i < MIN2(region->limit, sizeof(value)); i++) {
      bool written = page && page->bytes[i].written;
      value |= (uint64_t)(written ? page->bytes[i].value : region->contents[i]) << 8 * i;
   }
   return value;
}

void
oracle_add_buffer(struct oracle *o, uint64_t address, enum air_space space, bool writable,
                  unsigned limit)
{
   assert(o->buffer_count < ORACLE_MAX_BUFFERS);
   struct region *region = &o->buffers[o->buffer_count];
   *region = (struct region){
      .base = address,
      .space = space,
      .limit = MIN2(limit, ORACLE_MAX_BUFFER_BYTES),
      .writable = writable,
      .shared = writable,
      .buffer = (int)o->buffer_count++,
      .chapters = region->chapters,
   };
   util_dynarray_clear(&region->chapters);
   o->buffer_at[address >> ORACLE_ADDRESS_SHIFT] = region;
}

const struct region *
oracle_buffer(const struct oracle *o, unsigned number)
{
   return &o->buffers[number];
}

unsigned
region_extent(const struct region *region)
{
   return region->extent;
}

unsigned
region_next_touched(const struct region *region, unsigned offset)
{
   while (offset < region->extent && !existing_page(region, offset))
      offset = (offset |
                ((existing_chapter(region, offset) ? PAGE_BYTES : CHAPTER_BYTES) - 1)) +
               1;
   return MIN2(offset, region->extent);
}

void
region_initial(const struct region *region, unsigned start, unsigned size, uint8_t *data)
{
   for (unsigned i = 0; i < size; i++) {
      const struct page *page = existing_page(region, start + i);
      if (page && page->bytes[(start + i) % PAGE_BYTES].made)
         data[i] = page->bytes[(start + i) % PAGE_BYTES].initial;
   }
}

static const struct byte *
written_byte(const struct region *region, uint32_t offset)
{
   const struct page *page = existing_page(region, offset);
   return page && page->bytes[offset % PAGE_BYTES].written
             ? &page->bytes[offset % PAGE_BYTES]
             : nullptr;
}

bool
region_next_written(const struct region *region, struct leaf *type, struct cell *cell)
{
   uint32_t offset = region_next_touched(region, type->offset);
   while (offset < region->extent && !written_byte(region, offset))
      offset = region_next_touched(region, offset + 1);
   if (offset >= region->extent)
      return false;

   /* A whole float, or else other bytes up to the next multiple of four. */
   const struct byte *first = written_byte(region, offset);
   unsigned size = 0,
            wanted = first->first ? formats[first->format].bits / 8 : 4 - offset % 4;
   *cell = (struct cell){0};
   for (; size < wanted; size++) {
      const struct byte *byte = written_byte(region, offset + size);
      if (size &&
          (!byte || byte->first || (first->first && byte->format != first->format)))
         break;
      cell->bits |= (uint64_t)byte->value << 8 * size;
      cell->unknown |= (uint64_t)byte->unknown << 8 * size;
   }
   if (first->first && size == wanted) {
      cell->format = first->format;
      cell->error = first->error;
   }
   *type = (struct leaf){.offset = offset, .bits = 8 * size, .format = cell->format};
   return true;
}
