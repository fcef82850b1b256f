#pragma once

#include "air.h"

/* Metadata nodes. Nothing about their shape is trusted. */

/* The operands of a node, read from left to right. */
struct node {
   struct job *job;
   LLVMValueRef *operands;
   unsigned count, next;
};

struct node node_open(struct job *job, LLVMValueRef value, const char *what);

/* The operands of named metadata; none if the module lacks it. */
struct node node_open_named(struct job *job, LLVMModuleRef module, const char *name);

/* The next operand, or nullptr at the end. */
LLVMValueRef node_peek(const struct node *node);
LLVMValueRef node_take(struct node *node);

/* Each of these fails on another kind of operand, and names `what` it wanted. */
const char *node_string(struct node *node, const char *what);
unsigned node_integer(struct node *node, const char *what);
LLVMValueRef node_global(struct node *node, const char *what);
struct node node_child(struct node *node, const char *what);

/* Takes the next operand if it is this string. */
bool node_accept(struct node *node, const char *string);

static inline bool
node_done(const struct node *node)
{
   return node->next >= node->count;
}

/* A copy that JSON can hold. */
const char *checked_text(struct job *job, const char *text, size_t length,
                         const char *what);

/* Kinds of arguments and outputs */

/* The LLVM types that a kind may have. */
enum form {
   FORM_HANDLE,    /* a pointer, or an array of textures or samplers */
   FORM_INTEGER,   /* a scalar */
   FORM_GRID,      /* up to three integers */
   FORM_FLOAT,     /* a float or a half */
   FORM_FLOAT2,    /* two of them */
   FORM_FLOAT4,    /* four of them */
   FORM_DISTANCES, /* a float or an array of them */
   FORM_SCALAR,    /* any number */
   FORM_VECTOR,    /* up to four numbers */
};

struct kind {
   const char *name;
   enum air_kind kind;
   unsigned argument_stages, output_stages; /* masks of enum air_stage */
   enum form form;

   /* For AIR_UNSUPPORTED. */
   enum failure failure;
   const char *feature;
};

/* By its name, less "air.". An unknown one is AIR_UNSUPPORTED. */
const struct kind *kind_named(const char *name);

/* How many indices Metal has for such a variable; 0 if it takes none. */
unsigned index_limit(const struct air_variable *variable);

/* Reads "texture2d_array<half, read>", or an array of such, into the variable. */
bool parse_texture_type(struct air_variable *texture);

void read_entries(struct job *job, struct air_module *module);
void read_constants(struct job *job, struct air_module *module);

/* entry.c: the named metadata that lists the functions of each stage. */
extern const char *const stage_lists[];
