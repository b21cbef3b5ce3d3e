/* Stands in front of the Vulkan loader, whose path is in REAL_LOADER, as libvulkan.so.1. FAULT
 * lists how every device then differs:
 *
 *     discrete   it is a GPU with memory of its own
 *     invalid    it is asked for a buffer of no size, which the validation layer must notice
 *     lost       the sixth submission finds it lost
 *     poor       it has no 64-bit integers
 *     small      it allows no allocation above 96 MB, and no more than 40 of them */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#define LARGEST (96 << 20)

static VkInstance instance;
static _Atomic int submissions, allocations;

static PFN_vkVoidFunction find_real(const char *name) {
    void *loader = dlopen(getenv("REAL_LOADER"), RTLD_NOW);
    return ((PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr"))(instance, name);
}
#define REAL(name) ((PFN_vk##name)find_real("vk" #name))

static int has_fault(const char *name) {
    return strstr(getenv("FAULT"), name) != NULL;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *all) {
    REAL(GetPhysicalDeviceProperties)(device, all);
    if (has_fault("discrete"))
        all->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                         VkPhysicalDeviceProperties2 *all) {
    REAL(GetPhysicalDeviceProperties2)(device, all);
    VkPhysicalDeviceVulkan11Properties *part = all->pNext;
    if (has_fault("small") && part &&
        part->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES)
        part->maxMemoryAllocationSize = LARGEST;
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *all) {
    REAL(GetPhysicalDeviceFeatures2)(device, all);
    all->features.shaderInt64 &= !has_fault("poor");
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *wanted,
                               const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    if (has_fault("small") && (wanted->allocationSize > LARGEST || ++allocations > 40))
        abort();
    return REAL(AllocateMemory)(device, wanted, allocator, memory);
}

static VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo *wanted,
                             const VkAllocationCallbacks *allocator, VkBuffer *buffer) {
    VkBufferCreateInfo changed = *wanted;
    changed.size *= !has_fault("invalid");
    return REAL(CreateBuffer)(device, &changed, allocator, buffer);
}

static void FreeMemory(VkDevice device, VkDeviceMemory memory,
                       const VkAllocationCallbacks *allocator) {
    allocations--;
    REAL(FreeMemory)(device, memory, allocator);
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *lists,
                            VkFence fence) {
    if (has_fault("lost") && ++submissions >= 6)
        return VK_ERROR_DEVICE_LOST;
    return REAL(QueueSubmit)(queue, count, lists, fence);
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction find_own(const char *name) {
#define OWN(function)                                                                              \
    if (strcmp(name, "vk" #function) == 0)                                                         \
    return (PFN_vkVoidFunction)function
    OWN(GetPhysicalDeviceProperties);
    OWN(GetPhysicalDeviceProperties2);
    OWN(GetPhysicalDeviceFeatures2);
    OWN(AllocateMemory);
    OWN(CreateBuffer);
    OWN(FreeMemory);
    OWN(QueueSubmit);
    OWN(GetDeviceProcAddr);
    return NULL;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    return find_own(name) ?: REAL(GetDeviceProcAddr)(device, name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance asked, const char *name) {
    instance = asked;
    return find_own(name) ?: find_real(name);
}
