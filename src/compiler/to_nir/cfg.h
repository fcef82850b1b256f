/* The entry point's control flow: its graph (cfg.c), and a plan for writing that as
 * NIR's ifs and loops (structure.c).
 */
#pragma once

#include "translation.h"

struct node {
   LLVMBasicBlockRef block; /* nullptr for the exit, where every thread ends */
   LLVMValueRef end;        /* the terminator, or a trap before it */
   unsigned order;          /* in reverse postorder */

   struct node **successors; /* each once; those that reach a barrier come last */
   unsigned successor_count;
   struct node **predecessors;
   unsigned predecessor_count;
   struct node *dominator;

   bool reaches_barrier;
   bool is_header;
   struct node *loop; /* header of the innermost loop around it, other than its own */

   /* structure.c: lists in `order` of the nodes that it dominates, at its own level. A
    * header's `after_loop` is what its loop leads to.
    */
   struct node *children, *after_loop, *sibling;

   struct node *members, *next_member; /* of a header: the nodes whose `loop` it is */
   bool has_flag; /* a guard tests whether a thread is on its way here */

   /* control_flow.c: registers. */
   nir_def *flag;
   struct value **phis; /* ends with nullptr */
};

#define foreach_llvm_phi(phi, node)                                                     \
   for (LLVMValueRef phi = LLVMGetFirstInstruction((node)->block); LLVMIsAPHINode(phi); \
        (phi) = LLVMGetNextInstruction(phi))

struct cfg {
   struct node **nodes; /* by `order` */
   unsigned count;
   struct node exit;
   struct node *members; /* outside all loops */
};

/* nullptr if the graph is irreducible. */
struct cfg *cfg_build(struct frontend *fe);

struct step {
   enum {
      STEP_BLOCK,  /* the code of `node` */
      STEP_BRANCH, /* `body` if `node` goes to one of `targets`, else `other` */
      STEP_EDGE,   /* from `node` to `target`: sets its phis and its flag */
      STEP_LOOP,   /* repeats `body`, whose header is `node`; leads to `targets` */
      STEP_GUARD,  /* `body` if the flag of one of `targets` is set */
      STEP_BREAK,
   } kind;

   struct node *node, *target, **targets;
   unsigned target_count;
   struct step *body, *other, *next;
};

struct step *cfg_structure(struct frontend *fe, struct cfg *cfg);
