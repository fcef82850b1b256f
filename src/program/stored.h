/* A program's two stored forms: its .json, and the bytes of caches and archives. */
#pragma once

#include "airlift/program.h"
#include "job.h"

struct json_t;

/* The description belongs to the job. */
struct json_t *program_to_json(struct job *job, const struct airlift_program *program);

/* These fail with FAIL_CORRUPT unless every number is within its bounds, so the caller
 * may index with them. The program is a ralloc child of the job, and owns its parts. The
 * binary's hash is not checked.
 */
struct airlift_program *
program_from_json(struct job *job, const struct json_t *description, struct bytes binary);
struct airlift_program *program_unpack(struct job *job, struct bytes packed);

struct bytes program_pack(struct job *job, const struct airlift_program *program);

static inline struct bytes
program_binary(const struct airlift_program *program)
{
   return (struct bytes){program->binary.data, program->binary.size_bytes};
}

struct archived {
   const char *input, *variant;
   struct bytes packed;
};

struct bytes archive_pack(struct job *job, const struct archived *entries, size_t count);

/* Fails with FAIL_CORRUPT. The entries point into `archive`. */
struct archived *archive_unpack(struct job *job, struct bytes archive, size_t *count);
