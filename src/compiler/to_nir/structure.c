/* Plans a reducible graph as nested ifs and loops, without copying any block.
 *
 * The plan follows the dominator tree. A block with one predecessor goes in an arm of
 * that predecessor's branch. Any other follows its dominator's branch, and what a loop
 * leads to follows the loop. So threads rejoin as early as they can, which is what SIMD
 * operations, derivatives and barriers expect.
 *
 * Threads that pass a point of the plan are on their way to one of a set of "pending"
 * nodes. When that set is the next node alone, as it is in structured source, the node
 * is simply placed. Otherwise it gets a flag and a guard:
 *
 *    if (a && b) X; else Y;      if (a) { if (b) X; else to_y = true; }
 *                                else to_y = true;
 *                                if (to_y) Y;
 *
 * The next iteration of a loop is pending like any node, so there is no `continue`.
 */

#include "cfg.h"

/* Beyond this depth arms are placed after their branch, under guards. That bounds our
 * recursion and the hardware's branch stack, however long a chain of early exits is.
 */
#define MAX_ARM_DEPTH 24
#define MAX_LOOP_DEPTH 256

/* A list of steps under construction. */
struct sequence {
   struct step **tail;
   struct set *pending;
   struct node *loop;  /* the innermost one that it is in */
   struct set *breaks; /* where that loop's breaks lead */
   unsigned depth;
};

static void place(struct frontend *fe, struct sequence *sequence, struct node *node);

static struct step *
append(struct frontend *fe, struct sequence *sequence, struct step contents)
{
   struct step *step = *sequence->tail = fe_array(fe, struct step, 1);
   *step = contents;
   sequence->tail = &step->next;
   return step;
}

/* What is pending at the end of the nested sequence is pending after it as well. */
static struct sequence
nested(struct frontend *fe, const struct sequence *outer, struct step **list)
{
   struct sequence inner = *outer;
   inner.tail = list;
   inner.pending = _mesa_pointer_set_create(fe->job);
   inner.depth++;
   return inner;
}

static void
finish_nested(struct sequence *outer, struct sequence *inner)
{
   set_foreach (inner->pending, entry)
      _mesa_set_add(outer->pending, entry->key);
   ralloc_free(inner->pending);
}

static struct node *
innermost_loop(struct node *node)
{
   return node->is_header ? node : node->loop;
}

static bool
is_inside(struct node *node, const struct node *loop)
{
   struct node *around = innermost_loop(node);
   while (around && around != loop)
      around = around->loop;
   return around == loop;
}

static void
plan_arm(struct frontend *fe, struct sequence *sequence, struct node *from,
         struct node *to)
{
   append(fe, sequence, (struct step){STEP_EDGE, from, to});

   if (!is_inside(to, sequence->loop)) {
      append(fe, sequence, (struct step){STEP_BREAK});
      _mesa_set_add(sequence->breaks, to);
      return;
   }

   unsigned ways_in = 0;
   for (unsigned p = 0; p < to->predecessor_count && ways_in < 2; p++)
      ways_in += to->predecessors[p]->order < to->order;

   _mesa_set_add(sequence->pending, to);
   if (to->order > from->order && ways_in == 1 && from->successor_count > 1 &&
       sequence->depth < MAX_ARM_DEPTH)
      place(fe, sequence, to);
}

/* A balanced tree of ifs over the successors. */
static void
plan_branch(struct frontend *fe, struct sequence *sequence, struct node *node,
            struct node **successors, unsigned count)
{
   if (count == 1) {
      plan_arm(fe, sequence, node, successors[0]);
      return;
   }

   unsigned half = count / 2;
   struct step *step = append(
      fe, sequence,
      (struct step){STEP_BRANCH, node, .targets = successors, .target_count = half});

   struct sequence arms[] = {nested(fe, sequence, &step->body),
                             nested(fe, sequence, &step->other)};
   plan_branch(fe, &arms[0], node, successors, half);
   plan_branch(fe, &arms[1], node, successors + half, count - half);

   /* If only one arm gets to the end, it goes after the if. ir3 expects that of a loop's
    * exits: it takes an arm that breaks to run into what follows.
    */
   for (unsigned i = 0; i < 2; i++) {
      if (arms[i].pending->entries > 0 && arms[!i].pending->entries == 0) {
         struct step **list = i ? &step->other : &step->body;
         step->next = *list;
         *list = nullptr;
         sequence->tail = arms[i].tail;
      }
   }

   finish_nested(sequence, &arms[0]);
   finish_nested(sequence, &arms[1]);
}

static int
by_order(const void *a, const void *b)
{
   return (int)(*(struct node *const *)a)->order - (int)(*(struct node *const *)b)->order;
}

static void
list_exits(struct frontend *fe, struct step *loop, struct set *breaks)
{
   loop->targets = fe_array(fe, struct node *, breaks->entries + 1);
   set_foreach (breaks, entry)
      loop->targets[loop->target_count++] = (struct node *)entry->key;
   qsort(loop->targets, loop->target_count, sizeof(struct node *), by_order);
}

/* NIR's break leaves one loop, so one that leads further is repeated outside it. */
static void
plan_exits(struct frontend *fe, struct sequence *sequence, const struct step *loop)
{
   struct step guard = {
      .kind = STEP_GUARD,
      .targets = fe_array(fe, struct node *, loop->target_count),
   };

   for (unsigned i = 0; i < loop->target_count; i++) {
      struct node *target = loop->targets[i];
      bool stays = is_inside(target, sequence->loop);
      _mesa_set_add(stays ? sequence->pending : sequence->breaks, target);
      if (!stays) {
         guard.targets[guard.target_count++] = target;
         target->has_flag = true;
      }
   }

   if (guard.target_count > 0) {
      guard.body = fe_array(fe, struct step, 1);
      guard.body->kind = STEP_BREAK;
      append(fe, sequence, guard);
   }
}

static void
push_list(struct util_dynarray *stack, struct node *list)
{
   for (; list; list = list->sibling)
      util_dynarray_append(stack, list);
}

static void place_all(struct frontend *fe, struct sequence *sequence, struct node *list);

/* Plans the node itself, and returns the list of nodes that come after it. */
static struct node *
plan_node(struct frontend *fe, struct sequence *sequence, struct node *node)
{
   if (!node->is_header) {
      append(fe, sequence, (struct step){STEP_BLOCK, node});
      plan_branch(fe, sequence, node, node->successors, node->successor_count);
      return node->children;
   }

   fail_if(sequence->depth > MAX_LOOP_DEPTH, fe->job, FAIL_TOO_LARGE,
           "loops nest more than %u deep", MAX_LOOP_DEPTH);

   struct step *loop = append(fe, sequence, (struct step){STEP_LOOP, node});
   struct sequence body = nested(fe, sequence, &loop->body);
   body.loop = node;
   body.breaks = _mesa_pointer_set_create(body.pending);

   append(fe, &body, (struct step){STEP_BLOCK, node});
   plan_branch(fe, &body, node, node->successors, node->successor_count);
   place_all(fe, &body, node->children);

   list_exits(fe, loop, body.breaks);
   plan_exits(fe, sequence, loop);
   ralloc_free(body.pending);
   return node->after_loop;
}

/* Places a pending node, and returns the list of nodes that are to follow it. */
static struct node *
place_one(struct frontend *fe, struct sequence *sequence, struct node *node)
{
   _mesa_set_remove_key(sequence->pending, node);
   if (sequence->pending->entries == 0)
      return plan_node(fe, sequence, node);

   node->has_flag = true;
   struct step *guard = append(fe, sequence, (struct step){STEP_GUARD, node});
   guard->targets = &guard->node;
   guard->target_count = 1;

   struct sequence body = nested(fe, sequence, &guard->body);
   struct node *followers = plan_node(fe, &body, node);
   if (body.depth < MAX_ARM_DEPTH) {
      place_all(fe, &body, followers);
      followers = nullptr;
   }
   finish_nested(sequence, &body);
   return followers;
}

/* A loop and not recursion, since straight-line code makes the dominator tree deep. */
static void
place_all(struct frontend *fe, struct sequence *sequence, struct node *list)
{
   struct util_dynarray stack;
   util_dynarray_init(&stack, fe->job);
   push_list(&stack, list);

   while (stack.size) {
      struct node *node = util_dynarray_pop(&stack, struct node *);

      /* One that is not pending has been placed in an arm. */
      if (node->block && _mesa_set_search(sequence->pending, node))
         push_list(&stack, place_one(fe, sequence, node));
   }
   util_dynarray_fini(&stack);
}

static void
place(struct frontend *fe, struct sequence *sequence, struct node *node)
{
   if (node->block)
      place_all(fe, sequence, place_one(fe, sequence, node));
}

/* Hangs each node on its dominator, or on the loop that holds its dominator. The lists
 * run from the last node to the first, as a stack wants them.
 */
static void
build_tree(struct cfg *cfg)
{
   for (unsigned i = 1; i < cfg->count - 1; i++) {
      struct node *node = cfg->nodes[i], *parent = node->dominator;
      struct node **list = &parent->children;

      for (struct node *loop = innermost_loop(parent); loop != node->loop;
           loop = loop->loop)
         list = &loop->after_loop;

      node->sibling = *list;
      *list = node;

      list = node->loop ? &node->loop->members : &cfg->members;
      node->next_member = *list;
      *list = node;
   }
}

struct step *
cfg_structure(struct frontend *fe, struct cfg *cfg)
{
   struct step *first = nullptr;
   struct sequence body = {.tail = &first, .pending = _mesa_pointer_set_create(fe->job)};

   build_tree(cfg);
   place(fe, &body, cfg->nodes[0]);
   return first;
}
