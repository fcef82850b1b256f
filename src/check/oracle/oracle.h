/* The oracle: an interpreter of the original AIR that knows what Metal leaves open.
 *
 * Load an entry point once. Then, for each run: oracle_reset(), set the function
 * constants, oracle_initialise(), add the resources, and run each threadgroup. Buffers
 * start empty and boundless; the host makes their contents up when the code reads them.
 */
#pragma once

#include "air.h"
#include "texture.h"

#define ORACLE_LANES 32
#define ORACLE_MAX_THREADS 1024
#define ORACLE_MAX_BUFFERS 255
#define ORACLE_MAX_BUFFER_BYTES (1u << 31)
#define ORACLE_PAGE_BYTES 128 /* how near "near" is */

/* Buffer addresses must differ above this bit. Below it, each is near ORACLE_BASE. */
#define ORACLE_ADDRESS_SHIFT 34
#define ORACLE_BASE (1ll << 32)
#define ORACLE_BASE_SLACK 256

enum float_format {
   FORMAT_NONE,
   FORMAT_HALF,
   FORMAT_BFLOAT,
   FORMAT_FLOAT,
};

/* One scalar of an LLVM type. */
struct leaf {
   uint32_t offset; /* bytes into the type */
   uint8_t bits;
   uint8_t format; /* enum float_format */
   bool pointer;
};

static inline unsigned
leaf_bytes(struct leaf leaf)
{
   return DIV_ROUND_UP(leaf.bits, 8);
}

/* A scalar, and how far a correct implementation may be from it. */
struct cell {
   uint64_t bits;
   uint64_t unknown; /* the bits that may differ */

   /* The result of a float operation has a format. A positive error is then a closer
    * bound than `unknown`.
    */
   float error;
   uint8_t format;
   uint8_t addends; /* of a short sum that may be reordered, less one */
};

/* Rounds to nearest-even. */
uint32_t float_encode(double value, enum float_format format);
double float_decode(uint32_t bits, enum float_format format);

/* These two stand for fixed-function hardware, which may flush a denormal. The second
 * gives a float or an integer of 32 bits.
 */
struct cell cell_from_float(double value, double error, enum float_format format);
struct cell cell_widened(struct cell cell, struct leaf type, bool is_signed);

/* A float that may be further off by `error`. */
struct cell cell_loosened(struct cell cell, double error);

/* Whether a correct implementation may give `bits`. */
bool cell_allows(struct cell cell, uint64_t bits);

/* Whether the cell, of `bits` bits, is known so closely that a wrong value would show. */
bool cell_is_sharp(struct cell cell, unsigned bits);

/* Which inputs a value came from. The host gives the low bits their meaning. */
typedef uint64_t sources_t;
#define HOST_SOURCE_BITS 62
#define SOURCE_MISSING                                                                \
   (1ull << 62)                   /* a lane that is absent, or memory that none wrote \
                                   */
#define SOURCE_FLOAT (1ull << 63) /* a float operation */

/* The first read of some bytes of a buffer. */
struct oracle_read {
   unsigned buffer;
   struct leaf type; /* its offset is into the buffer */
   bool typed;       /* false for a copy of memory */
   bool fixed;       /* the address does not depend on an index */
   bool boolean;     /* only 0 and 1 are valid */
};

/* Up to 8 bytes that include the first one read. Bytes that exist already are kept. */
struct oracle_fill {
   uint32_t offset, size;
   uint64_t bits;
   sources_t sources;
};

/* One scalar of an argument, for one thread of the group. */
struct oracle_argument {
   const struct air_variable *variable;
   unsigned thread, component;
   struct leaf type;
   enum air_sampling sampling; /* of a varying */
};

struct oracle_host {
   void *data;
   struct oracle_fill (*fill)(void *data, const struct oracle_read *read);
   struct cell (*argument)(void *data, const struct oracle_argument *argument,
                           sources_t *sources);
   unsigned samples; /* in a pixel: 1, 2 or 4 */
};

/* Why a run says nothing about the compiled code. */
enum oracle_fault {
   ORACLE_OK,
   ORACLE_OUT_OF_BOUNDS,
   ORACLE_MISALIGNED,
   ORACLE_READ_ONLY,
   ORACLE_RACE,
   ORACLE_ATOMIC_ORDER,
   ORACLE_UNDEFINED,
   ORACLE_INEXACT,
   ORACLE_DIVERGENT,
   ORACLE_ASSUMPTION,
   ORACLE_NO_END,
   ORACLE_UNSUPPORTED,
   ORACLE_FAULT_COUNT,
};

/* Completes "the original ...". */
const char *oracle_fault_text(enum oracle_fault fault);

/* Where a value was cut from a word: (word & mask) >> shift. The mask is 0 if nowhere. */
struct bit_field {
   uint32_t mask;
   int shift;
};

/* Two values that a condition compared. */
struct oracle_hint {
   double value[2];
   sources_t sources[2];
   struct bit_field field; /* of the first, or of something that went into it */
};

#define ORACLE_MAX_HINTS 3

/* One way that a branch, a switch or a select can go. */
struct oracle_outcome {
   bool reached, taken;
   bool is_branch;
   unsigned block;      /* that a branch leads to */
   unsigned hint_count; /* from the first time that it was reached and not taken */
   struct oracle_hint hints[ORACLE_MAX_HINTS];
};

/* The sources of what a run used in each way. */
struct oracle_roles {
   sources_t conditions; /* of branches */
   sources_t loops;      /* the conditions that end one */
   sources_t divisors;   /* of integers, and the counts of shifts */
   sources_t addresses;  /* in buffers */
};

/* The state of the current run. */
struct oracle_status {
   enum oracle_fault fault;
   sources_t fault_sources;
   LLVMValueRef fault_instruction;

   uint64_t steps; /* about one for each lane of each operation */
   struct oracle_outcome *outcomes;
   unsigned outcome_count;
   unsigned *block_sizes; /* in operations, or 0 for a block that has not run */
   unsigned block_count;
   sources_t output_sources; /* of all that was stored or returned */
   struct oracle_roles roles;

   /* The first and the last thread of a group to write to device memory. */
   unsigned writers[2];

   /* Vertices and fragments. A discarded fragment is a helper. */
   uint32_t helpers, trapped;

   bool saw_denormal_half; /* as an operand or result of arithmetic */
};

/* What the code of an entry point is like. */
struct oracle_traits {
   bool fast_math, tests_for_null, has_halves;
};

struct oracle;

/* The oracle belongs to the job. */
struct oracle *oracle_load(struct job *job, const struct air_module *module,
                           const struct air_entry *entry,
                           const struct airlift_options *options);

const struct oracle_traits *oracle_traits(const struct oracle *oracle);
const struct oracle_status *oracle_status(const struct oracle *oracle);

void oracle_reset(struct oracle *oracle, const struct oracle_host *host,
                  uint64_t step_limit);

/* Without a value, or until it is set, a constant is zero and not defined. */
void oracle_set_constant(struct oracle *oracle, const struct air_constant *constant,
                         const uint8_t *value, sources_t sources);

/* Runs the static initialisers, and returns false on a fault. */
bool oracle_initialise(struct oracle *oracle);

/* What they left in a global integer. */
uint64_t oracle_global(struct oracle *oracle, LLVMValueRef global);

/* Buffers are numbered from 0 as they are added, and so are textures. `handle` is what
 * the code sees. The texture's data must outlive the run, which does not change it.
 */
void oracle_add_buffer(struct oracle *oracle, uint64_t address, enum air_space space,
                       bool writable, unsigned limit);
void oracle_add_texture(struct oracle *oracle, uint64_t handle,
                        const struct texture *texture, bool writable);
void oracle_add_sampler(struct oracle *oracle, uint64_t handle,
                        const struct sampler *sampler);

/* Runs one threadgroup, or up to 32 vertices or fragments, of which `helpers` have no
 * effects. Returns false on a fault.
 */
bool oracle_run_group(struct oracle *oracle, unsigned threads, uint32_t helpers);

/* Results */

/* One scalar of what a vertex or fragment returned. Returns false past the last. */
bool oracle_output(const struct oracle *oracle, const struct air_variable *output,
                   unsigned lane, unsigned component, struct leaf *type,
                   struct cell *cell);

struct region;

const struct region *oracle_buffer(const struct oracle *oracle, unsigned number);
const struct region *oracle_texture(const struct oracle *oracle, unsigned number);

/* The end of the last byte that the code touched. */
unsigned region_extent(const struct region *region);

/* The first offset from `offset` on that is near a touched byte, or the extent. */
unsigned region_next_touched(const struct region *region, unsigned offset);

/* Puts in `data` those of the bytes from `start` that the host made up. */
void region_initial(const struct region *region, unsigned start, unsigned size,
                    uint8_t *data);

/* The first scalar written at or after type->offset. Returns false if there is none. */
bool region_next_written(const struct region *region, struct leaf *type,
                         struct cell *cell);
