// Stands in for the Vulkan loader. It passes every call on to LOADER, the real one, but for:
//
//   -DLOSES_DEVICE  waiting for the queue loses the device
//   -DABORTS        waiting for the queue ends the process
//   -DIS_PORTABLE   the device offers VK_KHR_portability_subset alone, and opens only with it
//   -DHAS_NO_MEMORY no memory can be allocated, as with a driver that has no GPU
//   -DSTUMBLES=HOW  HOW is done at each OpIMul, which is `*word`; each module adds the id of the
//                   process to the file `compiled`

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUCCESS = 0, OUT_OF_DEVICE_MEMORY = -2, INITIALIZATION_FAILED = -3, DEVICE_LOST = -4 };

typedef void *Lookup(void *handle, const char *name);
typedef struct {
  char name[256];
  uint32_t version;
} ExtensionProperties;
typedef struct {
  int type;
  const void *next;
  uint32_t flags, queue_count;
  const void *queues;
  uint32_t layer_count;
  const char *const *layers;
  uint32_t extension_count;
  const char *const *extensions;
  const void *features;
} DeviceCreateInfo;
typedef struct {
  int type;
  const void *next;
  uint32_t flags;
  size_t bytes;
  uint32_t *code;
} ShaderModuleCreateInfo;

static const char SUBSET[] = "VK_KHR_portability_subset";

static void *real(const char *name) { return dlsym(dlopen(LOADER, RTLD_NOW), name); }

static int wait_idle(void *queue) {
  ((int (*)(void *))real("vkQueueWaitIdle"))(queue);
#ifdef ABORTS
  abort();
#endif
  return DEVICE_LOST;
}

static int list_extensions(void *device, const char *layer, uint32_t *count, ExtensionProperties *list) {
  *count = 1;
  if (list) strcpy(list->name, SUBSET);
  return SUCCESS;
}

static int create_device(void *adapter, const DeviceCreateInfo *info, const void *allocator, void *device) {
  if (info->extension_count != 1 || strcmp(info->extensions[0], SUBSET)) return INITIALIZATION_FAILED;
  DeviceCreateInfo plain = *info;
  plain.extension_count = 0;
  int (*create)(void *, const void *, const void *, void *) = real("vkCreateDevice");
  return create(adapter, &plain, allocator, device);
}

static int allocate_nothing(void) { return OUT_OF_DEVICE_MEMORY; }

#ifdef STUMBLES
static int create_module(void *device, const ShaderModuleCreateInfo *info, const void *allocator, void *module) {
  enum { HEADER = 5, OP_IMUL = 132 };
  FILE *compiled = fopen("compiled", "a");
  fprintf(compiled, "%d\n", getpid());
  fclose(compiled);
  for (uint32_t *word = info->code + HEADER; word < info->code + info->bytes / 4; word += *word >> 16)
    if ((*word & 0xFFFF) == OP_IMUL) STUMBLES;
  int (*create)(void *, const void *, const void *, void *) = real("vkCreateShaderModule");
  return create(device, info, allocator, module);
}
#endif

static void *device_function(void *device, const char *name) {
#ifdef STUMBLES
  if (!strcmp(name, "vkCreateShaderModule")) return create_module;
#endif
#ifdef HAS_NO_MEMORY
  if (!strcmp(name, "vkAllocateMemory")) return allocate_nothing;
#endif
#if defined LOSES_DEVICE || defined ABORTS
  if (!strcmp(name, "vkQueueWaitIdle")) return wait_idle;
#endif
  return ((Lookup *)real("vkGetDeviceProcAddr"))(device, name);
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
  if (!strcmp(name, "vkGetDeviceProcAddr")) return device_function;
#ifdef IS_PORTABLE
  if (!strcmp(name, "vkEnumerateDeviceExtensionProperties")) return list_extensions;
  if (!strcmp(name, "vkCreateDevice")) return create_device;
#endif
  return ((Lookup *)real("vkGetInstanceProcAddr"))(instance, name);
}
