/* Compiles one function of a Metal library from memory, as a driver would.
 *
 *    cc compile.c $(pkg-config --cflags --libs airlift) -o compile
 *    ./compile saxpy.ll saxpy saxpy.bin
 */
#include <stdio.h>

#include <airlift/compiler.h>

static char contents[64 << 20];

int
main(int argc, char **argv)
{
   FILE *file = argc == 4 ? fopen(argv[1], "rb") : NULL;
   if (!file) {
      fputs("usage: compile LIBRARY FUNCTION OUTPUT\n", stderr);
      return 2;
   }
   size_t size = fread(contents, 1, sizeof(contents), file);
   fclose(file);

   /* A function that has no constant called "gain" ignores it. */
   const uint32_t gain = 3;
   const struct airlift_request request = {
      .function = argv[2],
      .constants = &(struct airlift_value){"gain", .data = &gain, .size = sizeof(gain)},
      .constant_count = 1,
      .options.threadgroup = {64, 1, 1},
   };

   struct airlift_error error;
   struct airlift_compiler *compiler =
      airlift_compiler_create(&(struct airlift_setup){.chip = "a750"}, &error);
   struct airlift_library *library =
      compiler ? airlift_library_open(contents, size, &error) : NULL;
   const struct airlift_program *program =
      library ? airlift_compile(compiler, library, &request, &error) : NULL;
   airlift_library_close(library);
   airlift_compiler_destroy(compiler);

   if (!program) {
      fprintf(stderr, "%s [%s]\n", error.message, error.code);
      return error.status;
   }

   printf("%s: %u instructions\n", program->name, program->stats.instructions);
   for (uint32_t i = 0; i < program->buffers.count; i++) {
      const struct airlift_buffer *buffer = &program->buffers.items[i];
      printf("buffer %u: %s\n", buffer->index, buffer->declaration.name);
   }

   file = fopen(argv[3], "wb");
   bool saved = file && fwrite(program->binary.data, program->binary.size_bytes, 1, file);
   airlift_program_free(program);
   return !(file && fclose(file) == 0 && saved);
}
