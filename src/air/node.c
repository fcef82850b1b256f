/* Reading metadata through LLVM's C API, whose accessors crash on the wrong kind. */
#include <jansson.h>
#include <string.h>

#include "private.h"

struct node
node_open(struct job *job, LLVMValueRef value, const char *what)
{
   fail_if(!LLVMIsAMDNode(value), job, FAIL_METADATA, "%s is missing, or not a node",
           what);

   struct node node = {.job = job, .count = LLVMGetMDNodeNumOperands(value)};
   node.operands = ralloc_array(job, LLVMValueRef, node.count);
   LLVMGetMDNodeOperands(value, node.operands);
   return node;
}

struct node
node_open_named(struct job *job, LLVMModuleRef module, const char *name)
{
   struct node node = {.job = job,
                       .count = LLVMGetNamedMetadataNumOperands(module, name)};
   node.operands = ralloc_array(job, LLVMValueRef, node.count);
   LLVMGetNamedMetadataOperands(module, name, node.operands);
   return node;
}

LLVMValueRef
node_peek(const struct node *node)
{
   return node_done(node) ? nullptr : node->operands[node->next];
}

LLVMValueRef
node_take(struct node *node)
{
   return node_done(node) ? nullptr : node->operands[node->next++];
}

const char *
checked_text(struct job *job, const char *text, size_t length, const char *what)
{
   bool plain = true;
   for (size_t i = 0; i < length; i++)
      plain &= text[i] >= ' ' && text[i] <= '~';

   if (!plain) {
      json_t *valid = memchr(text, 0, length) ? nullptr : json_stringn(text, length);
      fail_if(!valid, job, FAIL_METADATA, "%s is not UTF-8 text", what);
      json_decref(valid);
   }
   return ralloc_strndup(job, text, length);
}

const char *
node_string(struct node *node, const char *what)
{
   LLVMValueRef value = node_take(node);
   fail_if(!LLVMIsAMDString(value), node->job, FAIL_METADATA,
           "%s is missing, or not a string", what);

   unsigned length;
   const char *text = LLVMGetMDString(value, &length);
   return checked_text(node->job, text, length, what);
}

unsigned
node_integer(struct node *node, const char *what)
{
   LLVMValueRef value = node_take(node);
   bool fits = LLVMIsAConstantInt(value) &&
               LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind &&
               LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 &&
               LLVMConstIntGetZExtValue(value) <= UINT32_MAX;
   fail_if(!fits, node->job, FAIL_METADATA, "%s is missing, or not a 32-bit integer",
           what);
   return LLVMConstIntGetZExtValue(value);
}

LLVMValueRef
node_global(struct node *node, const char *what)
{
   LLVMValueRef value = node_take(node);
   fail_if(!LLVMIsAGlobalVariable(value), node->job, FAIL_METADATA,
           "%s is missing, or not a global variable", what);
   return value;
}

struct node
node_child(struct node *node, const char *what)
{
   return node_open(node->job, node_take(node), what);
}

bool
node_accept(struct node *node, const char *string)
{
   if (!LLVMIsAMDString(node_peek(node)))
      return false;

   unsigned length;
   const char *text = LLVMGetMDString(node_peek(node), &length);
   bool same = length == strlen(string) && !memcmp(text, string, length);
   node->next += same;
   return same;
}
