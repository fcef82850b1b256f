/* Times Vulkan pipeline creation, and prints the driver's statistics for each shader.
 *
 * Each line of standard input is a pipeline:
 *
 *    SHADERS FILE...  BINDINGS (SET BINDING TYPE)...  ATTRIBUTES  TARGETS
 *
 * One shader is a compute pipeline; two are a vertex and a fragment shader. Each line of
 * output is a JSON object.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan.h>

#define MAX_SETS 4
#define MAX_BINDINGS 16
#define MAX_WORDS (1 << 20)

#define CHECK(call)                             \
   do {                                         \
      if ((call) != VK_SUCCESS) {               \
         fprintf(stderr, "%s failed\n", #call); \
         exit(1);                               \
      }                                         \
   } while (0)

#define LOAD(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static unsigned
read_number(unsigned limit)
{
   char word[16];
   if (scanf("%15s", word) != 1)
      exit(0);

   unsigned long number = strtoul(word, NULL, 10);
   if (number > limit)
      exit(2);
   return number;
}

static VkDevice
create_device(void)
{
   VkInstance instance;
   VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                    .apiVersion = VK_API_VERSION_1_3};
   CHECK(vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                  .pApplicationInfo = &application},
                          NULL, &instance));

   VkPhysicalDevice gpu;
   uint32_t count = 1;
   CHECK(vkEnumeratePhysicalDevices(instance, &count, &gpu));

   VkPhysicalDeviceDynamicRenderingFeatures rendering = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES, NULL, VK_TRUE};
   VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
      &rendering, VK_TRUE};
   VkDeviceCreateInfo info = {
      VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      &statistics,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos =
         &(VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                    .queueCount = 1, .pQueuePriorities = &(float){1}},
      .enabledExtensionCount = 1,
      .ppEnabledExtensionNames = &(const char *){"VK_KHR_pipeline_executable_properties"},
   };

   VkDevice device;
   CHECK(vkCreateDevice(gpu, &info, NULL, &device));
   return device;
}

static VkPipelineShaderStageCreateInfo
read_shader(VkDevice device, VkShaderStageFlagBits stage)
{
   static uint32_t words[MAX_WORDS];
   char path[4096];
   FILE *file = scanf(" %4095[^\t]", path) == 1 ? fopen(path, "rb") : NULL;
   if (!file)
      exit(2);

   VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                    .codeSize = fread(words, 1, sizeof(words), file),
                                    .pCode = words};
   fclose(file);

   VkShaderModule module;
   CHECK(vkCreateShaderModule(device, &info, NULL, &module));
   return (VkPipelineShaderStageCreateInfo){
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
      .module = module, .pName = "main"};
}

static VkPipelineLayout
read_layout(VkDevice device)
{
   VkDescriptorSetLayoutBinding bindings[MAX_SETS][MAX_BINDINGS];
   uint32_t counts[MAX_SETS] = {0};

   for (unsigned left = read_number(MAX_BINDINGS); left > 0; left--) {
      unsigned set = read_number(MAX_SETS - 1), binding = read_number(1000);
      bindings[set][counts[set]++] =
         (VkDescriptorSetLayoutBinding){binding, read_number(10), 1, VK_SHADER_STAGE_ALL};
   }

   VkDescriptorSetLayout sets[MAX_SETS];
   for (unsigned i = 0; i < MAX_SETS; i++) {
      VkDescriptorSetLayoutCreateInfo info = {
         VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = counts[i],
         .pBindings = bindings[i]};
      CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &sets[i]));
   }

   VkPipelineLayoutCreateInfo info = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = MAX_SETS,
      .pSetLayouts = sets,
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 128},
   };
   VkPipelineLayout layout;
   CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));
   return layout;
}

/* Every attribute and target is four floats. */
static VkPipeline
create_graphics(VkDevice device, VkPipelineCache cache, VkPipelineLayout layout,
                const VkPipelineShaderStageCreateInfo *stages, unsigned attribute_count,
                unsigned target_count)
{
   VkVertexInputAttributeDescription attributes[MAX_BINDINGS];
   VkPipelineColorBlendAttachmentState blends[MAX_BINDINGS];
   VkFormat formats[MAX_BINDINGS];
   for (unsigned i = 0; i < MAX_BINDINGS; i++) {
      formats[i] = VK_FORMAT_R32G32B32A32_SFLOAT;
      attributes[i] = (VkVertexInputAttributeDescription){i, 0, formats[i], 16 * i};
      blends[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};
   }

   VkGraphicsPipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      &(VkPipelineRenderingCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                       .colorAttachmentCount = target_count,
                                       .pColorAttachmentFormats = formats},
      .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
      .stageCount = 2,
      .pStages = stages,
      .pVertexInputState =
         &(VkPipelineVertexInputStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, NULL, 0, 1,
            &(VkVertexInputBindingDescription){0, 256}, attribute_count, attributes},
      .pInputAssemblyState =
         &(VkPipelineInputAssemblyStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
            .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
      .pViewportState =
         &(VkPipelineViewportStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1,
            &(VkViewport){0, 0, 64, 64, 0, 1}, 1, &(VkRect2D){{0, 0}, {64, 64}}},
      .pRasterizationState =
         &(VkPipelineRasterizationStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1},
      .pMultisampleState =
         &(VkPipelineMultisampleStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
            .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
      .pColorBlendState =
         &(VkPipelineColorBlendStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
            .attachmentCount = target_count, .pAttachments = blends},
      .layout = layout,
   };

   VkPipeline pipeline;
   CHECK(vkCreateGraphicsPipelines(device, cache, 1, &info, NULL, &pipeline));
   return pipeline;
}

static VkPipeline
create_compute(VkDevice device, VkPipelineCache cache, VkPipelineLayout layout,
               VkPipelineShaderStageCreateInfo stage)
{
   VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, NULL,
      VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR, stage, layout};
   VkPipeline pipeline;
   CHECK(vkCreateComputePipelines(device, cache, 1, &info, NULL, &pipeline));
   return pipeline;
}

static void
print_statistics(VkDevice device, VkPipeline pipeline, unsigned executable)
{
   VkPipelineExecutableStatisticKHR statistics[64];
   uint32_t count = 64;
   for (unsigned i = 0; i < count; i++) {
      statistics[i] = (VkPipelineExecutableStatisticKHR){
         VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
   }

   VkPipelineExecutableInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                       NULL, pipeline, executable};
   CHECK(LOAD(vkGetPipelineExecutableStatisticsKHR)(device, &info, &count, statistics));

   for (unsigned i = 0; i < count; i++) {
      printf("%s\"%s\": %u", i ? ", " : "{", statistics[i].name,
             (unsigned)statistics[i].value.u64);
   }
   printf("}");
}

static void
print_shaders(VkDevice device, VkPipeline pipeline)
{
   VkPipelineExecutablePropertiesKHR shaders[8];
   uint32_t count = 8;
   for (unsigned i = 0; i < count; i++) {
      shaders[i] = (VkPipelineExecutablePropertiesKHR){
         VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR};
   }

   VkPipelineInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, pipeline};
   CHECK(LOAD(vkGetPipelineExecutablePropertiesKHR)(device, &info, &count, shaders));

   for (unsigned i = 0; i < count; i++) {
      if (!strstr(shaders[i].name, "Binning")) {
         printf("%s", i ? ", " : "");
         print_statistics(device, pipeline, i);
      }
   }
}

static double
now(void)
{
   struct timespec time;
   clock_gettime(CLOCK_MONOTONIC, &time);
   return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int
main(void)
{
   VkDevice device = create_device();

   for (;;) {
      unsigned count = read_number(2);
      VkPipelineShaderStageCreateInfo stages[2] = {read_shader(
         device, count == 1 ? VK_SHADER_STAGE_COMPUTE_BIT : VK_SHADER_STAGE_VERTEX_BIT)};
      if (count == 2)
         stages[1] = read_shader(device, VK_SHADER_STAGE_FRAGMENT_BIT);

      VkPipelineLayout layout = read_layout(device);
      unsigned attributes = read_number(MAX_BINDINGS), targets = read_number(8);

      /* An empty cache, so that nothing is found from an earlier pipeline. */
      VkPipelineCache cache;
      CHECK(vkCreatePipelineCache(
         device,
         &(VkPipelineCacheCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO}, NULL,
         &cache));

      double start = now();
      VkPipeline pipeline =
         count == 1 ? create_compute(device, cache, layout, stages[0])
                    : create_graphics(device, cache, layout, stages, attributes, targets);
      printf("{\"seconds\": %.6f, \"shaders\": [", now() - start);

      print_shaders(device, pipeline);
      printf("]}\n");

      vkDestroyPipeline(device, pipeline, NULL);
      vkDestroyPipelineCache(device, cache, NULL);
   }
}
