/* One walk over a program's fields (fields.c) both writes and reads each stored form.
 *
 * A codec that writes takes each value from where it is pointed, and one that reads puts
 * it there. A list's items have no key.
 */
#pragma once

#include "stored.h"

struct codec {
   struct job *job;
   void *owner; /* of what is read; nullptr when writing */

   /* Whether a key is there. A writer answers `if_writing`. */
   bool (*has)(struct codec *codec, const char *key, bool if_writing);

   void (*number)(struct codec *codec, const char *key, uint32_t *value, uint32_t most);
   void (*flag)(struct codec *codec, const char *key, bool *value);
   void (*text)(struct codec *codec, const char *key, const char **value);

   /* Each goes into what the key holds, until leave(). A list gives its length. */
   void (*object)(struct codec *codec, const char *key);
   uint32_t (*list)(struct codec *codec, const char *key, uint32_t if_writing);
   void (*leave)(struct codec *codec);

   /* Fails. The complaint goes on from the key: "is not a list". */
   void (*reject)(struct codec *codec, const char *key, const char *complaint);
};

/* How deep objects and lists may go: each level of a struct takes three at most. */
constexpr unsigned CODEC_MAX_DEPTH = 256;

/* A reader must have set the binary. A writer stores back what is there, so no other
 * thread may be using the program.
 */
void codec_program(struct codec *codec, struct airlift_program *program);
