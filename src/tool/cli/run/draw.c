/* A draw file: vertex fetch, primitive assembly, and the targets. */
#include "air.h"
#include "run.h"

#define MAX_VERTICES (1 << 24)

/* Vertices for each run of the vertex function: whole triangles, and an even number. */
#define BATCH 192

enum primitive {
   TRIANGLE,
   TRIANGLE_STRIP,
   POINT
};

struct attribute {
   unsigned index;
   bool per_instance;
   struct texture_format format;
   struct bytes data;
   size_t offset, stride;
};

struct draw {
   struct run *run;
   struct raster raster;
   enum primitive primitive;
   unsigned count, instances;
   uint32_t *indices; /* or nullptr */
   struct attribute attributes[SIM_MAX_ATTRIBUTES];
   unsigned attribute_count;
};

/* One to four numbers. What is left out is 0, or 1 for the fourth. */
static union texel
read_texel(struct reader list, bool integer)
{
   union texel texel = {.u[3] = integer ? 1 : fui(1)};
   unsigned count = json_is_array(list.json) ? reader_length(list, 4) : 1;

   for (unsigned c = 0; c < count; c++) {
      struct reader number = json_is_array(list.json) ? reader_item(list, c) : list;
      if (integer)
         texel.u[c] = reader_integer(number, INT32_MIN, UINT32_MAX);
      else
         texel.f[c] = (float)reader_real(number);
   }
   return texel;
}

/* Metal's names: "float3", "uchar4_normalized". */
static struct texture_format
read_vertex_format(struct reader name)
{
   char *text = ralloc_strdup(name.job, reader_text(name));
   bool normalized = text_ends_with(text, "_normalized");

   text[strlen(text) - (normalized ? strlen("_normalized") : 0)] = '\0';
   struct air_numeric type = air_parse_numeric(text);
   bool real = air_scalar_is_float(type.scalar),
        is_signed = air_scalar_is_signed(type.scalar);

   if (type.lanes < 1 || type.lanes > 4 || type.columns != 1 || type.scalar_bytes > 4 ||
       type.scalar == AIRLIFT_BOOL || type.scalar == AIRLIFT_BFLOAT ||
       (real && normalized))
      reader_fail(name,
                  "is not a vertex format such as float3, short2 or uchar4_normalized");

   enum texel_kind kind = real         ? TEXEL_FLOAT
                          : normalized ? (is_signed ? TEXEL_SNORM : TEXEL_UNORM)
                                       : (is_signed ? TEXEL_SINT : TEXEL_UINT);
   return (struct texture_format){text, kind, type.lanes, type.scalar_bytes};
}

static void
read_values(struct reader values, struct attribute *attribute)
{
   size_t count = reader_length(values, MAX_VERTICES);
   uint8_t *data = ralloc_size(values.job, count * attribute->stride);

   for (size_t i = 0; i < count; i++) {
      texel_encode(&attribute->format,
                   read_texel(reader_item(values, i),
                              texture_format_is_integer(&attribute->format)),
                   data + i * attribute->stride);
   }
   attribute->data = (struct bytes){data, count * attribute->stride};
}

static struct attribute
read_attribute(struct run *run, struct reader item)
{
   struct reader values = reader_key(item, "values");
   struct attribute attribute = {
      .index = reader_unsigned(item, "index", SIM_MAX_ATTRIBUTES - 1),
      .per_instance = reader_choice_or(reader_key(item, "step"),
                                       READER_NAMES("vertex", "instance"), 0),
      .format = read_vertex_format(reader_key(item, "format")),
   };
   attribute.stride = texture_format_bytes(&attribute.format);

   if (values.json) {
      reader_allow_keys(item, READER_NAMES("index", "format", "step", "values"));
      read_values(values, &attribute);
      return attribute;
   }

   reader_allow_keys(
      item, READER_NAMES("index", "format", "step", "buffer", "offset", "stride"));
   const struct resource *buffer =
      find_resource(run, RESOURCE_BUFFER, BITFIELD_BIT(AIRLIFT_VERTEX),
                    reader_unsigned(item, "buffer", UINT16_MAX));
   if (!buffer)
      reader_fail(reader_key(item, "buffer"), "is a buffer that no --buffer gives");

   attribute.data = (struct bytes){buffer->data, buffer->size};
   attribute.offset = reader_integer_or(reader_key(item, "offset"), 0, INT32_MAX, 0);
   attribute.stride = reader_integer_or(reader_key(item, "stride"), 0, INT32_MAX,
                                        (int64_t)attribute.stride);
   return attribute;
}

static void
read_attributes(struct draw *draw, struct reader file)
{
   uint32_t given = 0;

   reader_foreach (item, file, "attributes") {
      struct attribute attribute = read_attribute(draw->run, item);
      if (given & BITFIELD_BIT(attribute.index))
         reader_fail(item, "repeats attribute %u", attribute.index);

      given |= BITFIELD_BIT(attribute.index);
      draw->attributes[draw->attribute_count++] = attribute;
   }

   auto attributes = &draw->run->functions[AIRLIFT_VERTEX].program->vertex.attributes;
   for (unsigned i = 0; i < attributes->count; i++) {
      const struct airlift_attribute *attribute = &attributes->items[i];
      fail_if(attribute->used && attribute->declaration.presence == AIRLIFT_PRESENT &&
                 !(given & BITFIELD_BIT(attribute->index)),
              file.job, FAIL_USAGE,
              "%s lacks attribute %u (%s), which the vertex function uses", file.document,
              attribute->index, attribute->declaration.name);
   }
}

static void
read_vertices(struct draw *draw, struct reader file)
{
   struct reader indices = reader_key(file, "indices");
   struct sim_draw *state = &draw->raster.draw;

   draw->primitive =
      reader_choice_or(reader_key(file, "primitive"),
                       READER_NAMES("triangle", "triangle_strip", "point"), TRIANGLE);
   draw->instances =
      reader_integer_or(reader_key(file, "instance_count"), 0, MAX_VERTICES, 1);
   state->base_vertex =
      reader_integer_or(reader_key(file, "base_vertex"), 0, INT32_MAX, 0);
   state->base_instance =
      reader_integer_or(reader_key(file, "base_instance"), 0, INT32_MAX, 0);
   state->amplification_count = 1;

   if (!indices.json) {
      draw->count = reader_unsigned(file, "vertex_count", MAX_VERTICES);
      return;
   }

   draw->count = reader_length(indices, MAX_VERTICES);
   draw->count =
      reader_integer_or(reader_key(file, "vertex_count"), 0, draw->count, draw->count);
   draw->indices = ralloc_array(file.job, uint32_t, draw->count);
   for (unsigned i = 0; i < draw->count; i++)
      draw->indices[i] = reader_integer(reader_item(indices, i), 0, INT32_MAX);
}

static struct texture
make_target(const struct raster *raster, struct reader item, const char *format,
            union texel clear)
{
   struct texture target = {read_format(reader_key(item, "format"), format),
                            TEXTURE_2D,
                            false,
                            raster->width,
                            raster->height,
                            1,
                            1,
                            1,
                            raster->draw.samples};
   size_t texel_bytes = texture_format_bytes(target.format);

   allocate_texture(item.job, &target);
   if (reader_key(item, "clear").json)
      clear =
         read_texel(reader_key(item, "clear"), texture_format_is_integer(target.format));

   texel_encode(target.format, clear, target.data);
   for (size_t at = texel_bytes, end = texture_bytes(&target); at < end;
        at += texel_bytes)
      memcpy(target.data + at, target.data, texel_bytes);
   return target;
}

static void
add_target(struct raster *raster, struct reader item)
{
   struct reader blend = reader_key(item, "blend");
   unsigned i = raster->target_count++;

   reader_allow_keys(item, READER_NAMES("format", "clear", "blend"));
   raster->targets[i] = make_target(raster, item, "rgba8unorm", (union texel){0});
   raster->blends[i] = reader_choice_or(
      blend, READER_NAMES("none", "alpha", "premultiplied", "add"), BLEND_NONE);
   if (raster->blends[i] != BLEND_NONE &&
       texture_format_is_integer(raster->targets[i].format))
      reader_fail(blend, "does not apply to integers");
}

static void
read_targets(struct raster *raster, struct reader file)
{
   struct reader targets = reader_key(file, "targets"), depth = reader_key(file, "depth");

   raster->width = reader_integer(reader_key(file, "width"), 1, TEXTURE_MAX_SIZE);
   raster->height = reader_integer(reader_key(file, "height"), 1, TEXTURE_MAX_SIZE);
   raster->cull = reader_choice_or(reader_key(file, "cull"),
                                   READER_NAMES("none", "front", "back"), CULL_NONE);
   raster->counter_clockwise = reader_choice_or(
      reader_key(file, "front"), READER_NAMES("clockwise", "counter_clockwise"), 0);

   for (unsigned i = 0; i < reader_length(targets, SIM_MAX_TARGETS); i++)
      add_target(raster, reader_item(targets, i));
   if (!targets.json) {
      targets.json = json_owned(file.job, json_object());
      add_target(raster, targets);
   }

   if (depth.json) {
      reader_allow_keys(depth, READER_NAMES("clear", "compare", "read_only"));
      raster->depth =
         make_target(raster, depth, "depth32float", (union texel){.f[0] = 1});
      raster->depth_compare =
         reader_choice_or(reader_key(depth, "compare"), compare_names, SAMPLER_LESS);
      raster->depth_write = !reader_flag(reader_key(depth, "read_only"));
   }
}

/* Early tests are also used where nobody could tell, to spare hidden fragments. */
static void
read_fragment_function(struct raster *raster, const struct airlift_program *program)
{
   const struct airlift_fragment *fragment = &program->fragment;

   for (unsigned i = 0; i < program->code.outputs.count; i++) {
      const struct airlift_port *output = &program->code.outputs.items[i];
      raster->writes_depth |= output->kind == AIRLIFT_PORT_DEPTH;
      raster->writes_mask |= output->kind == AIRLIFT_PORT_SAMPLE_MASK;
      if (output->kind == AIRLIFT_PORT_COLOR)
         raster->written_targets |= BITFIELD_BIT(output->index);
   }
   if (fragment->dual_source)
      raster->written_targets &= 1;

   raster->reads_targets = fragment->fetched_targets.count;
   raster->post_depth_coverage = fragment->post_depth_coverage;
   raster->early_tests =
      fragment->early_tests || !(raster->writes_depth || raster->writes_mask ||
                                 fragment->discards || fragment->writes_memory);
}

static void
fetch(const struct draw *draw, struct sim_vertex *vertex)
{
   for (const struct attribute *a = draw->attributes;
        a < draw->attributes + draw->attribute_count; a++) {
      uint32_t element = a->per_instance ? vertex->instance_id : vertex->vertex_id;
      size_t offset = a->offset + element * a->stride;

      fail_if(offset + texture_format_bytes(&a->format) > a->data.size, draw->run->job,
              FAIL_USAGE, "attribute %u has no data for %s %u", a->index,
              a->per_instance ? "instance" : "vertex", element);
      vertex->attributes[a->index] = texel_decode(&a->format, a->data.data + offset);
   }
}

/* The vertices are those of the draw from `first` on. */
static void
assemble(const struct draw *draw, const struct sim_vertex *v, unsigned first,
         unsigned count)
{
   for (unsigned i = 0; draw->primitive == POINT && i < count; i++)
      raster_point(&draw->raster, &v[i], first + i);

   bool strip = draw->primitive == TRIANGLE_STRIP;
   for (unsigned i = 0; draw->primitive != POINT && i + 2 < count; i += strip ? 1 : 3) {
      bool odd = strip && i % 2;
      raster_triangle(
         &draw->raster,
         (const struct sim_vertex *[]){&v[i], &v[i + 1 + odd], &v[i + 2 - odd]},
         (first + i) / (strip ? 1 : 3));
   }
}

static void
draw_instance(const struct draw *draw, unsigned instance, struct sim_vertex *vertices)
{
   const struct sim_draw *state = &draw->raster.draw;
   unsigned kept = 0; /* a strip's last two vertices start its next batch */

   for (unsigned next = 0; next < draw->count;) {
      unsigned count = MIN2(BATCH - kept, draw->count - next);

      for (struct sim_vertex *vertex = &vertices[kept]; vertex < &vertices[kept + count];
           vertex++, next++) {
         vertex->vertex_id =
            state->base_vertex + (draw->indices ? draw->indices[next] : next);
         vertex->instance_id = state->base_instance + instance;
         fetch(draw, vertex);
      }
      sim_run_vertices(draw->run->functions[AIRLIFT_VERTEX].sim, state, false,
                       &vertices[kept], count);
      if (draw->raster.fragment)
         assemble(draw, vertices, next - count - kept, kept + count);

      kept = draw->primitive == TRIANGLE_STRIP ? 2 : 0;
      for (unsigned i = 0; i < kept; i++)
         SWAP(vertices[i], vertices[BATCH - kept + i]);
   }
}

void
draw_file(struct run *run, const char *path)
{
   struct job *job = run->job;
   struct reader file =
      reader_open(job, FAIL_USAGE, path, file_read_json(job, path, FAIL_USAGE));
   struct draw draw = {run, .raster.fragment = run->functions[AIRLIFT_FRAGMENT].sim};
   struct raster *raster = &draw.raster;

   reader_allow_keys(file, READER_NAMES("width", "height", "samples", "targets", "depth",
                                        "cull", "front", "primitive", "vertex_count",
                                        "indices", "base_vertex", "instance_count",
                                        "base_instance", "attributes"));
   raster->draw.samples =
      reader_integer_or(reader_key(file, "samples"), 1, SIM_MAX_SAMPLES, 1);
   if (!util_is_power_of_two_nonzero(raster->draw.samples))
      reader_fail(reader_key(file, "samples"), "is not 1, 2 or 4");

   read_vertices(&draw, file);
   read_attributes(&draw, file);
   if (raster->fragment) {
      read_targets(raster, file);
      read_fragment_function(raster, run->functions[AIRLIFT_FRAGMENT].program);
      sim_link(run->functions[AIRLIFT_VERTEX].sim, raster->fragment, &raster->draw);
   }

   struct sim_vertex *vertices = rzalloc_array(job, struct sim_vertex, BATCH);
   for (unsigned i = 0; i < BATCH; i++)
      vertices[i].varyings = ralloc_array(job, union texel, raster->draw.identity_count);
   for (unsigned instance = 0; instance < draw.instances; instance++)
      draw_instance(&draw, instance, vertices);

   for (unsigned i = 0; i < raster->target_count; i++)
      save_texture(run, ralloc_asprintf(job, "target%u", i), &raster->targets[i]);
   if (raster->depth.data)
      save_texture(run, "depth", &raster->depth);
}
