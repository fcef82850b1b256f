/* Tells formats apart by their content, and names those that are often mistaken for AIR.
 */
#include "private.h"
#include "text.h"

#define BUILD_IT "build it with `xcrun metal`, and give airlift the .metallib or .air"
#define MACH_O                                                                       \
   "a Mach-O file; give airlift the .metallib in the app's bundle, or the one that " \
   "`xcrun metal` builds"

static const struct {
   const char *text;
   bool anywhere; /* else at the start */
   const char *description;
} lookalikes[] = {
   {"version https://git-lfs", false,
    "a Git LFS pointer; fetch the real file with `git lfs pull`"},
   {"\xcf\xfa\xed\xfe", false, MACH_O},
   {"\xce\xfa\xed\xfe", false, MACH_O},
   {"\xca\xfe\xba\xbe", false, MACH_O},
   {"\xcb\xfe\xba\xbe", false, MACH_O},
   {"\177ELF", false, "an ELF file; give airlift a .metallib, .air or .ll"},
   {"\x03\x02\x23\x07", false, "SPIR-V, which Mesa's Vulkan driver Turnip compiles"},
   {"PK\x03\x04", false, "a zip archive; unpack it first"},
   {"\x1f\x8b", false, "gzip data; unpack it first"},
   {"!<arch>", false, "an archive; unpack its modules with `llvm-ar x`"},
   {"<metal_", true, "Metal source; " BUILD_IT},
   {"namespace metal", true, "Metal source; " BUILD_IT},
   {"kernel void", true, "Metal source; " BUILD_IT},
   {"[[buffer(", true, "Metal source; " BUILD_IT},
   {"[[stage_in]]", true, "Metal source; " BUILD_IT},
   {"<html", true, "a web page; download the raw file"},
};

/* What a line of textual IR can start with, outside a function. */
static bool
is_textual_ir(const char *text)
{
   static const char *const openings[] = {
      ";",           "source_filename", "target ", "define ", "declare ",
      "attributes ", "module asm",      "@",       "%",       "$",
   };

   text += strspn(text, " \t\r\n");
   for (unsigned i = 0; i < ARRAY_SIZE(openings); i++) {
      if (text_starts_with(text, openings[i]))
         return true;
   }
   return text[0] == '!' && text[1] != '<';
}

[[noreturn]] static void
refuse(struct job *job, const char *text)
{
   for (unsigned i = 0; i < ARRAY_SIZE(lookalikes); i++) {
      const char *found = strstr(text, lookalikes[i].text);
      fail_if(found && (found == text || lookalikes[i].anywhere), job, FAIL_NOT_AIR,
              "this is %s", lookalikes[i].description);
   }
   fail(job, FAIL_NOT_AIR, "this is not a Metal library, LLVM bitcode or textual IR");
}

struct container
container_read(struct job *job, struct bytes contents)
{
   fail_if(contents.size == 0, job, FAIL_NOT_AIR, "the file is empty");

   if (has_magic(contents, MAGIC_LIBRARY))
      return metallib_read(job, contents);

   if (has_magic(contents, "\xca\xfe\xba\xbe") ||
       has_magic(contents, "\xcb\xfe\xba\xbe")) {
      struct bytes library = metallib_in_fat_file(job, contents);
      if (library.data)
         return metallib_read(job, library);
   }

   if (!has_magic(contents, MAGIC_WRAPPER) && !has_magic(contents, MAGIC_BITCODE)) {
      contents = text_decode(job, contents);
      if (!is_textual_ir((const char *)contents.data))
         refuse(job, (const char *)contents.data);
   }
   return (struct container){.bare_module = contents};
}
