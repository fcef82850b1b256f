/* The metadata of entry points, their arguments and their outputs.
 *
 * What is wrong with one entry must not stop a module's other entries, nor `list`. So
 * it becomes the entry's objection, which air_check_entry() raises.
 */
#include <string.h>

#include "util/set.h"

#include "private.h"

/* Nodes may be shared or cyclic, so a small module can describe an endless struct. */
#define MAX_STRUCT_DEPTH 64
#define MAX_STRUCT_MEMBERS 65536

#define NO_INDEX UINT32_MAX

/* nullptr ends them. */
const char *const stage_lists[AIR_STAGE_COUNT + 1] = {
   [AIR_VERTEX] = "air.vertex",   [AIR_FRAGMENT] = "air.fragment",
   [AIR_KERNEL] = "air.kernel",   [AIR_MESH] = "air.mesh",
   [AIR_OBJECT] = "air.object",   [AIR_INTERSECTION] = "air.intersection",
   [AIR_VISIBLE] = "air.visible",
};

struct reader {
   struct job *job;
   struct air_entry *entry;
   struct node node; /* the entry's, past its function */
   unsigned depth, member_count;
};

static void
object(struct reader *r, enum failure failure, const char *message)
{
   if (!r->entry->objection) {
      r->entry->objection = message;
      r->entry->objection_failure = failure;
   }
}

static const char *
without_air(const char *name)
{
   return strncmp(name, "air.", 4) ? name : name + 4;
}

static void read_variable(struct reader *r, struct node *node, struct air_variable *v);
static struct air_member *read_members(struct reader *r, struct node *parent,
                                       unsigned *count);

/* Adreno orders the accesses of overlapping fragments to colour targets alone. */
static void
refuse_raster_order(struct reader *r, const char *name)
{
   object(r, FAIL_ARGUMENT,
          ralloc_asprintf(r->job,
                          "raster order groups are not supported "
                          "(air.raster_order_group on `%s`)",
                          name));
}

static void
read_member(struct reader *r, struct node *node, struct air_member *member)
{
   if (node_accept(node, "air.struct_type_info"))
      member->members = read_members(r, node, &member->member_count);

   member->offset = node_integer(node, "a struct member's offset");
   member->element_size = node_integer(node, "a struct member's size");
   member->array_length = node_integer(node, "a struct member's array length");
   member->type_name = node_string(node, "a struct member's type");
   member->name = node_string(node, "a struct member's name");

   for (;;) {
      if (node_accept(node, "air.raster_order_group")) {
         node_integer(node, "a raster order group");
         refuse_raster_order(r, member->name);
      } else if (node_accept(node, "air.render_target")) {
         /* An output struct that is also kept in memory, where this means nothing. */
         node_take(node);
      } else if (!node_accept(node, "air.indirect_argument")) {
         return;
      } else if (LLVMIsAConstantInt(node_peek(node))) {
         member->first_id = node_integer(node, "a nested argument buffer's id");
      } else {
         struct node resource = node_child(node, "an argument buffer's member");
         member->resource = rzalloc(r->job, struct air_variable);
         member->resource->position = node_integer(&resource, "a member's position");
         read_variable(r, &resource, member->resource);
      }
   }
}

static struct air_member *
read_members(struct reader *r, struct node *parent, unsigned *count)
{
   /* A struct that points to its own type has a number in place of its node. */
   LLVMValueRef value = node_take(parent);
   if (LLVMIsAConstantInt(value))
      return nullptr;

   struct node node = node_open(r->job, value, "air.struct_type_info");
   unsigned most = DIV_ROUND_UP(node.count, 5);
   r->member_count += most;
   fail_if(++r->depth > MAX_STRUCT_DEPTH || r->member_count > MAX_STRUCT_MEMBERS, r->job,
           FAIL_TOO_LARGE,
           "the arguments' structs nest over %u deep or have over %u members",
           MAX_STRUCT_DEPTH, MAX_STRUCT_MEMBERS);

   struct air_member *members = rzalloc_array(r->job, struct air_member, most);
   for (*count = 0; !node_done(&node); ++*count)
      read_member(r, &node, &members[*count]);
   r->depth--;
   return members;
}

/* A number, or the global in which the static initialisers compute it. */
static unsigned
read_location(struct node *node, LLVMValueRef *global, const char *what)
{
   if (!LLVMIsAGlobalVariable(node_peek(node)))
      return node_integer(node, what);

   *global = node_take(node);
   fail_if(LLVMGetTypeKind(LLVMGlobalGetValueType(*global)) != LLVMIntegerTypeKind,
           node->job, FAIL_METADATA, "%s is a global that holds no integer", what);
   return 0;
}

/* What a key sets, and so what follows it. */
enum operand {
   IGNORED,
   FLAG,
   CHOICE, /* the key stands for a value */
   WORD,   /* the key itself is the value */
   NUMBER,
   TEXT,
   LOCATION,
   MEMBERS,
   RASTER_ORDER,
};

#define FIELD(name) offsetof(struct air_variable, name)

static const struct key {
   const char *name;
   enum operand operand;
   size_t field;
   unsigned value;
} keys[] = {
   {"air.arg_name", TEXT, FIELD(name)},
   {"air.arg_type_name", TEXT, FIELD(type_name)},
   {"air.location_index", LOCATION},
   {"air.arg_type_size", NUMBER, FIELD(element_size)},
   {"air.arg_type_align_size", NUMBER, FIELD(element_align)},
   {"air.address_space", NUMBER, FIELD(space)},
   {"air.buffer_size", NUMBER, FIELD(buffer_size)},
   {"air.struct_type_info", MEMBERS},
   {"air.read", CHOICE, FIELD(access), AIRLIFT_ACCESS_READ},
   {"air.write", CHOICE, FIELD(access), AIRLIFT_ACCESS_WRITE},
   {"air.read_write", CHOICE, FIELD(access), AIRLIFT_ACCESS_READ_WRITE},
   {"air.arg_unused", FLAG, FIELD(unused)},
   {"air.center", CHOICE, FIELD(sampling), AIR_CENTER},
   {"air.centroid", CHOICE, FIELD(sampling), AIR_CENTROID},
   /* For a texture this is the access, whose default it is. */
   {"air.sample", CHOICE, FIELD(sampling), AIR_SAMPLE},
   {"air.perspective", CHOICE, FIELD(interpolation), AIRLIFT_PERSPECTIVE},
   {"air.no_perspective", CHOICE, FIELD(interpolation), AIRLIFT_NO_PERSPECTIVE},
   {"air.flat", CHOICE, FIELD(interpolation), AIRLIFT_FLAT},
   {"air.interpolation_function", FLAG, FIELD(is_interpolant)},
   {"air.invariant", FLAG, FIELD(invariant)},
   {"air.post_depth_coverage", FLAG, FIELD(post_depth_coverage)},
   {"air.clip_distance_array_size", NUMBER, FIELD(count)},
   {"air.depth_qualifier", IGNORED},
   {"air.any", WORD, FIELD(depth_qualifier)},
   {"air.greater", WORD, FIELD(depth_qualifier)},
   {"air.less", WORD, FIELD(depth_qualifier)},
   {"air.raster_order_group", RASTER_ORDER},
   /* Only promises that every amplified vertex gets the same value. */
   {"air.shared", IGNORED},
   /* AIR 1.8 gives this kind twice. */
   {"air.position", IGNORED},
};

static const struct key *
accept_key(struct node *node)
{
   for (unsigned i = 0; i < ARRAY_SIZE(keys); i++) {
      if (node_accept(node, keys[i].name))
         return &keys[i];
   }
   return nullptr;
}

static void
read_operand(struct reader *r, struct node *node, const struct key *key,
             struct air_variable *v)
{
   void *field = (char *)v + key->field;

   switch (key->operand) {
   case IGNORED:
      break;
   case FLAG:
      *(bool *)field = true;
      break;
   case CHOICE:
      *(unsigned *)field = key->value;
      break;
   case NUMBER:
      *(unsigned *)field = node_integer(node, key->name);
      break;
   case TEXT:
      *(const char **)field = node_string(node, key->name);
      break;
   case LOCATION:
      v->index = read_location(node, &v->index_global, "a location index");
      v->count = read_location(node, &v->count_global, "a location count");
      break;
   case MEMBERS:
      v->members = read_members(r, node, &v->member_count);
      break;
   case WORD:
      *(const char **)field = without_air(key->name);
      break;
   case RASTER_ORDER:
      node_integer(node, key->name);
      if (v->kind != AIR_RENDER_TARGET)
         refuse_raster_order(r, v->kind_name);
      break;
   }
}

static bool
is_identity(const char *text)
{
   return !strncmp(text, "user(", 5) || !strncmp(text, "generated(", 10);
}

static void
read_keys(struct reader *r, struct node *node, struct air_variable *v)
{
   while (!node_done(node)) {
      const struct key *key = accept_key(node);

      if (v->kind == AIR_UNSUPPORTED) {
         /* Only what `list` shows: the rest has forms that we do not know. */
         if (!key)
            node_take(node);
         else if (key->operand == TEXT || key->operand == LOCATION)
            read_operand(r, node, key, v);
      } else if (key) {
         read_operand(r, node, key, v);
      } else {
         v->identity = node_string(node, "an argument's key");
         fail_if(!is_identity(v->identity), r->job, FAIL_METADATA,
                 "unknown key `%s` on air.%s", v->identity, v->kind_name);
      }
   }
}

static void
read_variable(struct reader *r, struct node *node, struct air_variable *v)
{
   v->name = v->type_name = "";
   v->depth_qualifier = "any";
   v->index = NO_INDEX;
   v->count = 1;

   if (node_accept(node, "air.function_constant")) {
      struct node predicate = node_child(node, "an optional argument's predicate");
      v->predicate = node_global(&predicate, "an optional argument's predicate");
      fail_if(LLVMGetTypeKind(LLVMGlobalGetValueType(v->predicate)) !=
                 LLVMIntegerTypeKind,
              r->job, FAIL_METADATA, "an optional argument's predicate is no boolean");
   }

   v->kind_name = without_air(node_string(node, "an argument's kind"));
   v->kind = kind_named(v->kind_name)->kind;
   v->is_argument_buffer = !strcmp(v->kind_name, "indirect_buffer");

   if (v->kind == AIR_RENDER_TARGET) {
      v->index = read_location(node, &v->index_global, "a colour target's index");
      if (LLVMIsAConstantInt(node_peek(node)))
         v->blend_source = node_integer(node, "a colour target's blend source");
   }
   read_keys(r, node, v);

   if (v->index == NO_INDEX) {
      fail_if(index_limit(v), r->job, FAIL_METADATA, "air.%s `%s` has no location index",
              v->kind_name, v->name);
      v->index = 0;
   }

   v->numeric = air_parse_numeric(v->type_name);
   fail_if(v->kind == AIR_TEXTURE && !parse_texture_type(v), r->job, FAIL_ARGUMENT,
           "texture `%s` has the unknown type `%s`", v->name, v->type_name);
}

static bool
holds_integers(LLVMTypeRef type)
{
   if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
      type = LLVMGetElementType(type);
   return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

static void
read_arguments(struct reader *r, struct node list)
{
   struct air_entry *entry = r->entry;
   fail_if(list.count != LLVMCountParams(entry->function), r->job, FAIL_METADATA,
           "the function has %u parameters, but its metadata describes %u",
           LLVMCountParams(entry->function), list.count);

   entry->arguments = rzalloc_array(r->job, struct air_variable, list.count);
   while (!node_done(&list)) {
      struct node node = node_child(&list, "an argument");
      unsigned position = node_integer(&node, "an argument's parameter index");
      fail_if(position >= list.count || entry->arguments[position].type, r->job,
              FAIL_METADATA, "parameter %u does not exist, or is described twice",
              position);

      struct air_variable *v = &entry->arguments[position];
      v->position = position;
      v->type = LLVMTypeOf(LLVMGetParam(entry->function, position));

      /* Before AIR 2.5 the type alone has the space. */
      if (LLVMGetTypeKind(v->type) == LLVMPointerTypeKind)
         v->space = LLVMGetPointerAddressSpace(v->type);
      read_variable(r, &node, v);

      if (v->kind == AIR_FRAGMENT_INPUT && holds_integers(v->type))
         v->interpolation = AIRLIFT_FLAT;
   }
   entry->argument_count = list.count;
}

static void
read_outputs(struct reader *r, struct node list)
{
   struct air_entry *entry = r->entry;
   LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(entry->function));
   bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
   unsigned count = is_struct ? LLVMCountStructElementTypes(type)
                              : LLVMGetTypeKind(type) != LLVMVoidTypeKind;
   fail_if(list.count != count, r->job, FAIL_METADATA,
           "the function returns %u values, but its metadata describes %u", count,
           list.count);

   entry->outputs = rzalloc_array(r->job, struct air_variable, count);
   for (unsigned i = 0; i < count; i++) {
      struct node node = node_child(&list, "an output");
      entry->outputs[i].position = i;
      entry->outputs[i].type = is_struct ? LLVMStructGetTypeAtIndex(type, i) : type;
      read_variable(r, &node, &entry->outputs[i]);
   }
   entry->output_count = count;
}

/* A string, or a node that starts with one. */
static void
read_attribute(struct reader *r, struct node *list)
{
   struct node child, *node = list;
   if (!LLVMIsAMDString(node_peek(list))) {
      child = node_child(list, "an entry attribute");
      node = &child;
   }

   const char *name = without_air(node_string(node, "an entry attribute"));
   if (!strcmp(name, "max_work_group_size")) {
      r->entry->max_threadgroup_size = node_integer(node, "air.max_work_group_size");
   } else if (!strcmp(name, "early_fragment_tests")) {
      r->entry->early_fragment_tests = true;
   } else {
      fail_if(!strcmp(name, "patch"), r->job, FAIL_TESSELLATION,
              "tessellation is not supported (air.patch)");
      fail(r->job, FAIL_METADATA, "unknown entry attribute `air.%s`", name);
   }
}

static void
read_interface(struct job *job, void *data)
{
   struct reader *r = data;
   struct node outputs = node_child(&r->node, "the list of outputs");
   struct node arguments = node_child(&r->node, "the list of arguments");

   /* First, because a patch attribute explains arguments that fit no parameter. */
   while (r->entry->stage <= AIR_KERNEL && !node_done(&r->node))
      read_attribute(r, &r->node);

   read_arguments(r, arguments);
   read_outputs(r, outputs);
}

static void
read_entry(struct job *job, struct air_entry *entry, struct node node)
{
   entry->function = node_take(&node);
   fail_if(!LLVMIsAFunction(entry->function) || LLVMIsDeclaration(entry->function), job,
           FAIL_METADATA, "!%s lists what is no function with a body",
           stage_lists[entry->stage]);

   size_t length;
   const char *name = LLVMGetValueName2(entry->function, &length);
   fail_if(!length, job, FAIL_METADATA, "an entry point has no name");
   entry->name = checked_text(job, name, length, "an entry point's name");

   struct reader r = {.job = job, .entry = entry, .node = node};
   if (!job_try(job, read_interface, &r))
      object(&r, job->failure, job->message);
}

void
read_entries(struct job *job, struct air_module *module)
{
   struct node lists[AIR_STAGE_COUNT];
   unsigned count = 0;
   for (unsigned stage = 0; stage < AIR_STAGE_COUNT; stage++) {
      lists[stage] = node_open_named(job, module->llvm, stage_lists[stage]);
      count += lists[stage].count;
   }
   fail_if(!count, job, FAIL_NOT_AN_ENTRY,
           "the module lists no function in !air.vertex, !air.fragment or !air.kernel");

   struct set *functions = _mesa_pointer_set_create(job);
   module->entries = rzalloc_array(job, struct air_entry, count);
   for (unsigned stage = 0; stage < AIR_STAGE_COUNT; stage++) {
      while (!node_done(&lists[stage])) {
         struct air_entry *entry = &module->entries[module->entry_count++];
         entry->stage = stage;
         read_entry(job, entry, node_child(&lists[stage], "an entry point"));

         bool twice;
         _mesa_set_search_or_add(functions, entry->function, &twice);
         fail_if(twice, job, FAIL_METADATA, "`%s` is listed as an entry point twice",
                 entry->name);
      }
   }
}

struct air_entry *
air_find_entry(struct job *job, struct air_module *module, const char *name)
{
   for (unsigned i = 0; i < module->entry_count; i++) {
      if (!strcmp(module->entries[i].name, name))
         return &module->entries[i];
   }
   fail(job, FAIL_NOT_AN_ENTRY, "the module's metadata lists no entry point `%s`", name);
}

const char *
air_stage_name(enum air_stage stage)
{
   return without_air(stage_lists[stage]);
}
