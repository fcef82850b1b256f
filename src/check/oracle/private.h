/* The decoded program and the machine that runs it.
 *
 * Every scalar of every LLVM value has a register, and an operation runs for all the
 * active lanes of one SIMD group, here called a warp. Metal has no recursion, so all
 * functions share one register file.
 */
#pragma once

#include <string.h>

#include "util/bitscan.h"
#include "util/u_dynarray.h"
#include "util/u_math.h"

#include "oracle.h"

#define ALL_LANES UINT32_MAX

struct op;
struct warp;

/* The scalars of an LLVM type. A SIMD-group matrix has two: one lane's share. */
struct layout {
   unsigned count;
   struct leaf leaves[];
};

/* The registers of an LLVM value. Values may share them. */
struct operand {
   const struct layout *layout;
   uint32_t regs[];
};

/* These are never written. */
#define UNDEFINED_REG 0
#define ZERO_REG 1

/* Values are mostly the same in all lanes, and are then computed and kept once. */
struct reg {
   struct cell common;
   uint32_t sharing;   /* the lanes whose value is `common` */
   bool written;       /* `common` is no longer the first, undefined one */
   struct cell *lanes; /* the others' values */
   sources_t sources;
};

/* The low bits are LLVMFastMathFlags. */
enum op_flag {
   OP_SIGNED = 1 << 8,         /* the name says so of the result */
   OP_SIGNED_OPERAND = 1 << 9, /* and of the operand */
   OP_NO_SIGNED_WRAP = 1 << 10,
   OP_NO_UNSIGNED_WRAP = 1 << 11,
   OP_EXACT = 1 << 12,
   OP_FAST = 1 << 13, /* an air.fast_* function */
   OP_UNFUSED = 1 << 14,
   OP_FIXED_ADDRESS = 1 << 15,
   OP_BOOLEAN = 1 << 16,
   OP_RESULT_USED = 1 << 17,
   OP_DIVIDES = 1 << 18, /* or shifts */
   OP_ENDS_LOOP = 1 << 19,
   OP_IN_BOUNDS = 1 << 20,
   OP_KEEPS_DENORMALS = 1 << 21, /* those of halves */
};

#define MAX_INPUTS 64

typedef struct cell lane_function(const struct op *op, const struct cell *const *x);
typedef void warp_function(struct warp *w, const struct op *op);

struct number;

/* An intrinsic or an instruction. A row without a name ends a table.
 *
 * A name stands for all that continue it with a dot, and one that ends in `_` for all
 * that continue it. Float functions stand for their fast_ and llvm. forms too.
 */
struct row {
   const char *name;

   /* One of these. With none, the call does nothing. */
   lane_function *each;   /* a scalar of the result, from that scalar of each operand */
   lane_function *across; /* scalar op->immediate of the result, from all scalars */
   warp_function *run;
   int data;

   /* Float functions: the true value, and Metal's bounds on the error. */
   double (*unary)(double);
   double (*binary)(double, double);
   double (*ternary)(double, double, double);
   unsigned ulps;
   double (*fast_error)(const struct number *x, double result);
   double (*jump)(const struct number *x); /* what the ends of an interval do not show */

   /* Sets op->data, or returns false if the call is not understood. */
   bool (*prepare)(void *context, struct op *op, const char *name);
};

struct op {
   warp_function *run;
   lane_function *lane;
   const struct row *row;

   /* Operations on one scalar. */
   const uint32_t *in;
   uint32_t in_count, out;
   uint64_t mask; /* of the result's bits */
   sources_t sources;

   /* Operations on whole values. */
   const struct operand **operands, *result;
   unsigned operand_count;

   struct leaf type, from; /* of the result, and of the first operand */
   unsigned flags, block;
   int64_t immediate;
   const void *data;
   LLVMValueRef instruction;
};

struct copy {
   uint32_t to, from;
};

/* What to note for an outcome that was not taken. */
struct probe {
   uint32_t regs[2];
   struct leaf type;
   struct bit_field field;
};

struct choice {
   uint64_t value; /* of the condition; the last choice takes all other values */
   unsigned outcome, probe_count;
   struct probe probes[ORACLE_MAX_HINTS];

   unsigned target; /* a block, for branches */
   const struct copy *copies;
   unsigned copy_count;
};

/* A function's blocks are numbered in the order in which waiting lanes run. Each loop
 * is followed by a block that starts its next iteration, and the last block returns.
 */
struct block {
   unsigned first_op;
   bool last;
};

struct decoded_function {
   LLVMValueRef llvm;
   unsigned first_block;
   const struct operand *result;
};

#define PAGE_BYTES ORACLE_PAGE_BYTES
#define CHAPTER_BYTES (256 * PAGE_BYTES)
#define MAX_PRIVATE_BYTES (1u << 20) /* of one alloca */

/* One byte of memory, and what is known of it. */
struct byte {
   uint8_t value, unknown, initial;
   uint8_t made : 1;    /* `initial` has been made up */
   uint8_t written : 1; /* by the code */
   uint8_t first : 1;   /* of a float, which has `format` and `error` */
   uint8_t format : 2;
   uint8_t reduction : 3; /* the atomics that last changed it, if they commute */
   float error;
   uint32_t read_stamp;
   uint32_t write_stamp : 31;
   uint32_t replaced : 1; /* a value that had been read, with no barrier since */
};

struct page {
   struct byte bytes[PAGE_BYTES];
   sources_t sources[PAGE_BYTES / 4];
};

struct chapter {
   struct page *pages[CHAPTER_BYTES / PAGE_BYTES];
};

/* A buffer, a global, a texture's data, or an alloca of every thread. */
struct region {
   uint64_t base;
   enum air_space space;
   unsigned limit, extent;
   bool writable;
   bool shared; /* and so open to races */
   int buffer;  /* its number, or -1 */

   uint8_t *contents; /* where they are known beforehand */
   sources_t sources;
   bool defined; /* a function constant that was set */

   struct util_dynarray
      chapters; /* struct chapter *, nullptr where nothing was touched */
};

/* Blocks of one size, all given back at once. */
struct pool {
   struct util_dynarray blocks;
   unsigned used;
};

struct argument {
   const struct operand *operand; /* nullptr if the code does not use it */
   struct region *handles;        /* of an array of textures or samplers */
};

struct bound_texture {
   uint64_t handle;
   struct texture texture;
   struct region region;
};

struct bound_sampler {
   uint64_t handle;
   struct sampler sampler;
};

struct warp {
   struct oracle *oracle;
   unsigned index; /* in the threadgroup */
   unsigned slot;  /* of its private memory */
   struct reg *regs;
   uint32_t present, active, helpers;
   uint32_t trapped;         /* ended without returning */
   sources_t branch_sources; /* of the last condition */

   const struct op *next; /* nullptr once it has ended or reached a barrier */
   const struct op *barrier;
   uint32_t *waiting; /* the lanes at each block */
   const struct op **calls;
   unsigned depth;

   uint32_t synced; /* the clock at its last barrier */
};

#define MAX_WARPS (ORACLE_MAX_THREADS / ORACLE_LANES)

#define MAX_CLOCK (1u << 18)

/* Addresses below this region number are the host's. */
#define FIRST_OWN_REGION (ORACLE_MAX_BUFFERS + 1)

struct oracle {
   const struct air_module *module;
   const struct air_entry *entry;
   struct oracle_traits traits;

   /* The program. */
   struct util_dynarray ops, blocks, regs;
   struct util_dynarray regions; /* struct region *: globals and allocas */
   struct hash_table *globals;   /* to their regions */
   struct decoded_function *main, **initialisers;
   struct argument *arguments;
   unsigned function_count;

   /* The run. */
   struct oracle_host host;
   struct oracle_status status;
   uint64_t step_limit;
   struct recorder *recorder; /* of a trace */

   jmp_buf unwind;
   struct region buffers[ORACLE_MAX_BUFFERS], *buffer_at[FIRST_OWN_REGION];
   unsigned buffer_count;
   struct util_dynarray textures; /* struct bound_texture * */
   struct util_dynarray samplers;
   struct pool chapters, pages, lanes;
   struct warp warps[MAX_WARPS];

   /* The clock ticks at every barrier and threadgroup. */
   uint32_t clock, group_start, group_synced;
};

/* Cells and registers */

static inline struct cell
known(uint64_t bits)
{
   return (struct cell){.bits = bits};
}

static inline struct cell
undefined(unsigned bits)
{
   return (struct cell){.unknown = BITFIELD64_MASK(bits)};
}

/* The bits that may differ between integers from `low` to `high`. */
static inline uint64_t
bits_between(uint64_t low, uint64_t high)
{
   return BITFIELD64_MASK(util_last_bit64(low ^ high));
}

static inline bool
same_cell(const struct cell *a, const struct cell *b)
{
   return a->bits == b->bits && a->unknown == b->unknown && a->error == b->error &&
          a->format == b->format;
}

/* Whether the bits are equal. Floats with the very same error are taken to be copies of
 * one result, as in a loop around a compare-exchange.
 */
static inline struct cell
cells_equal(const struct cell *a, const struct cell *b)
{
   uint64_t unknown = a->unknown | b->unknown;
   if ((a->bits ^ b->bits) & ~unknown)
      return known(false);
   return !unknown || (a->format && same_cell(a, b)) ? known(true) : undefined(1);
}

/* A pointer that strays into another region points nowhere, and never comes back. */
#define NOWHERE (1ull << 63 | 1ull << 33)

static inline uint64_t
address_plus(uint64_t address, uint64_t bytes)
{
   uint64_t region = address >> ORACLE_ADDRESS_SHIFT;
   bool strays = region && (address + bytes) >> ORACLE_ADDRESS_SHIFT != region;
   return strays ? NOWHERE : address + bytes;
}

static inline const struct cell *
reg_cell(const struct reg *reg, unsigned lane)
{
   return reg->sharing >> lane & 1 ? &reg->common : &reg->lanes[lane];
}

static inline bool
reg_is_uniform(const struct warp *w, const struct reg *reg)
{
   return !(w->active & ~reg->sharing);
}

static inline unsigned
first_lane(const struct warp *w)
{
   return __builtin_ctz(w->active);
}

/* A scalar operand serves for every component. */
static inline uint32_t
operand_reg(const struct op *op, unsigned index, unsigned component)
{
   if (index >= op->operand_count)
      return UNDEFINED_REG;
   const struct operand *operand = op->operands[index];
   return operand->regs[MIN2(component, operand->layout->count - 1)];
}

static inline const struct cell *
operand_cell(const struct warp *w, const struct op *op, unsigned index,
             unsigned component, unsigned lane)
{
   return reg_cell(&w->regs[operand_reg(op, index, component)], lane);
}

static inline struct leaf
operand_type(const struct op *op, unsigned index)
{
   return op->operands[index]->layout->leaves[0];
}

/* run.c */

[[noreturn]] void fault(struct warp *w, const struct op *op, enum oracle_fault fault,
                        sources_t sources);

/* Adds to the steps, and faults past the limit. Their number came from `sources`. */
void spend(struct warp *w, const struct op *op, uint64_t steps, sources_t sources);

void *pool_take(struct oracle *o, struct pool *pool, size_t size);

/* These write a register's active lanes. After the last, the caller fills them in. */
void write_uniform(struct warp *w, uint32_t number, struct cell cell, sources_t sources);
void write_cells(struct warp *w, uint32_t number, const struct cell *cells,
                 sources_t sources);
struct cell *write_lanes(struct warp *w, uint32_t number, sources_t sources);

sources_t operand_sources(const struct warp *w, const struct op *op);

/* A register's value in one lane. It is a fault if any bit is unknown. */
uint64_t certain(struct warp *w, const struct op *op, uint32_t reg, unsigned lane);

/* The same, and a fault too if the active lanes disagree. */
uint64_t certain_uniform(struct warp *w, const struct op *op, uint32_t reg);

warp_function run_lanes, run_copy, run_select, run_branch, run_repeat, run_call,
   run_return, run_end_lanes, run_barrier, run_simd_barrier, run_unsupported;

/* trace.c. The second runs the operation too. */

void trace_argument(struct warp *w, uint32_t reg, const struct oracle_argument *argument);
void trace_operation(struct warp *w, const struct op *op);

/* order.c */

struct position {
   LLVMBasicBlockRef block; /* for the end of a loop, its first block */
   bool ends_loop;
};

/* The reachable blocks, as struct position, in the order that struct block describes. */
struct util_dynarray order_blocks(void *context, LLVMValueRef function);

/* memory.c */

/* A checked address, and who uses it. */
struct place {
   struct warp *warp;
   const struct op *op;
   struct region *region;
   uint32_t offset;
   uint32_t stamp;
   sources_t sources; /* of the address */
   bool is_helper, is_atomic;
};

void memory_reset(struct oracle *o);

struct region *region_at(const struct oracle *o, uint64_t address);

/* Faults unless `size` bytes at `address` are in bounds and aligned. */
struct place place_of(struct warp *w, const struct op *op, unsigned lane,
                      uint64_t address, uint64_t size, unsigned align, sources_t sources);
struct place place_in(struct warp *w, const struct op *op, unsigned lane,
                      struct region *region, uint32_t offset, sources_t sources);

/* These work at type.offset from the place. A load adds to `sources`. */
struct cell memory_load(const struct place *place, struct leaf type, sources_t *sources);
void memory_store(const struct place *place, struct leaf type, struct cell cell,
                  sources_t sources);
void memory_copy(const struct place *to, const struct place *from, unsigned size);

/* A load and a store in one. Those of one nonzero `reduction` may come in any order. */
struct cell memory_begin_atomic(const struct place *place, struct leaf type,
                                unsigned reduction, sources_t *sources);
void memory_end_atomic(const struct place *place, struct leaf type, unsigned reduction,
                       struct cell cell, sources_t sources);

/* atomic.c */

/* The operation that a name such as "add.s.i32" starts with, or nullptr. */
const struct row *atomic_operation(const char *name);

/* One lane of an atomic, whose values are the operands from `first`. Returns the old
 * value.
 */
struct cell atomic_apply(struct place place, const struct row *operation,
                         struct leaf type, unsigned lane, unsigned first,
                         sources_t *sources);

/* integer.c */

lane_function integer_add, integer_sub, integer_mul, integer_and, integer_or, integer_xor,
   integer_min, integer_max, integer_compare, integer_resize, pointer_offset,
   regroup_bits, select_cell, extract_cell, insert_cell;

/* The tables. Instructions have the names that LLVM prints. */
extern const struct row integer_rows[], float_rows[], convert_rows[], memory_rows[],
   atomic_rows[], simd_rows[], matrix_rows[], thread_rows[], fragment_rows[],
   texel_rows[], sampling_rows[];

const struct row *find_row(const struct row *table, const char *name);
