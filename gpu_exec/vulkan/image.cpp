#include "gpu_exec/vulkan/image.hpp"

#include <algorithm>

#include <spirv/unified1/spirv.hpp>

namespace lockstep::gpu {
namespace {

struct Format {
  spv::ImageFormat number;
  VkFormat vulkan;
  std::uint32_t texel_bytes;
};

constexpr Format formats[] = {
    {spv::ImageFormatR8, VK_FORMAT_R8_UNORM, 1},
    {spv::ImageFormatR8Snorm, VK_FORMAT_R8_SNORM, 1},
    {spv::ImageFormatR8i, VK_FORMAT_R8_SINT, 1},
    {spv::ImageFormatR8ui, VK_FORMAT_R8_UINT, 1},
    {spv::ImageFormatR16, VK_FORMAT_R16_UNORM, 2},
    {spv::ImageFormatR16Snorm, VK_FORMAT_R16_SNORM, 2},
    {spv::ImageFormatR16f, VK_FORMAT_R16_SFLOAT, 2},
    {spv::ImageFormatR16i, VK_FORMAT_R16_SINT, 2},
    {spv::ImageFormatR16ui, VK_FORMAT_R16_UINT, 2},
    {spv::ImageFormatR32f, VK_FORMAT_R32_SFLOAT, 4},
    {spv::ImageFormatR32i, VK_FORMAT_R32_SINT, 4},
    {spv::ImageFormatR32ui, VK_FORMAT_R32_UINT, 4},
    {spv::ImageFormatRg8, VK_FORMAT_R8G8_UNORM, 2},
    {spv::ImageFormatRg8Snorm, VK_FORMAT_R8G8_SNORM, 2},
    {spv::ImageFormatRg8i, VK_FORMAT_R8G8_SINT, 2},
    {spv::ImageFormatRg8ui, VK_FORMAT_R8G8_UINT, 2},
    {spv::ImageFormatRg16, VK_FORMAT_R16G16_UNORM, 4},
    {spv::ImageFormatRg16Snorm, VK_FORMAT_R16G16_SNORM, 4},
    {spv::ImageFormatRg16f, VK_FORMAT_R16G16_SFLOAT, 4},
    {spv::ImageFormatRg16i, VK_FORMAT_R16G16_SINT, 4},
    {spv::ImageFormatRg16ui, VK_FORMAT_R16G16_UINT, 4},
    {spv::ImageFormatRg32f, VK_FORMAT_R32G32_SFLOAT, 8},
    {spv::ImageFormatRg32i, VK_FORMAT_R32G32_SINT, 8},
    {spv::ImageFormatRg32ui, VK_FORMAT_R32G32_UINT, 8},
    {spv::ImageFormatRgba8, VK_FORMAT_R8G8B8A8_UNORM, 4},
    {spv::ImageFormatRgba8Snorm, VK_FORMAT_R8G8B8A8_SNORM, 4},
    {spv::ImageFormatRgba8i, VK_FORMAT_R8G8B8A8_SINT, 4},
    {spv::ImageFormatRgba8ui, VK_FORMAT_R8G8B8A8_UINT, 4},
    {spv::ImageFormatRgba16, VK_FORMAT_R16G16B16A16_UNORM, 8},
    {spv::ImageFormatRgba16Snorm, VK_FORMAT_R16G16B16A16_SNORM, 8},
    {spv::ImageFormatRgba16f, VK_FORMAT_R16G16B16A16_SFLOAT, 8},
    {spv::ImageFormatRgba16i, VK_FORMAT_R16G16B16A16_SINT, 8},
    {spv::ImageFormatRgba16ui, VK_FORMAT_R16G16B16A16_UINT, 8},
    {spv::ImageFormatRgba32f, VK_FORMAT_R32G32B32A32_SFLOAT, 16},
    {spv::ImageFormatRgba32i, VK_FORMAT_R32G32B32A32_SINT, 16},
    {spv::ImageFormatRgba32ui, VK_FORMAT_R32G32B32A32_UINT, 16},
    {spv::ImageFormatR11fG11fB10f, VK_FORMAT_B10G11R11_UFLOAT_PACK32, 4},
    {spv::ImageFormatRgb10A2, VK_FORMAT_A2B10G10R10_UNORM_PACK32, 4},
    {spv::ImageFormatRgb10a2ui, VK_FORMAT_A2B10G10R10_UINT_PACK32, 4},
};

Result<Format> find_format(std::uint32_t number) {
  for (const Format& format : formats) {
    if (static_cast<std::uint32_t>(format.number) == number) return format;
  }
  return unsupported("the Vulkan host does not provide image format {}", number);
}

Result<ImagePlan> describe(const spirv::ImageShape& shape, VkFormat format, std::uint64_t offset) {
  if (shape.dimension > spv::Dim3D) return unsupported("the Vulkan host does not provide Dim {}", shape.dimension);
  const std::uint32_t axes = shape.dimension + 1;
  const std::uint32_t axes_with_layers = axes + (shape.arrayed ? 1 : 0);
  if (axes_with_layers > 3) return bad_input("a 3D image cannot have layers");
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const std::uint32_t length = shape.extent[axis];
    if (length == 0 || (axis >= axes_with_layers && length != 1)) {
      return bad_input("the image cannot be {} texels long on axis {}", length, axis);
    }
  }
  const VkExtent3D extent{shape.extent[0], axes > 1 ? shape.extent[1] : 1, axes > 2 ? shape.extent[2] : 1};
  const std::uint32_t layers = shape.arrayed ? shape.extent[axes] : 1;
  constexpr VkImageType types[] = {VK_IMAGE_TYPE_1D, VK_IMAGE_TYPE_2D, VK_IMAGE_TYPE_3D};
  constexpr VkImageViewType views[] = {VK_IMAGE_VIEW_TYPE_1D, VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_3D};
  constexpr VkImageViewType layered_views[] = {VK_IMAGE_VIEW_TYPE_1D_ARRAY, VK_IMAGE_VIEW_TYPE_2D_ARRAY};
  return ImagePlan{.image = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                             .imageType = types[shape.dimension],
                             .format = format,
                             .extent = extent,
                             .mipLevels = 1,
                             .arrayLayers = layers,
                             .samples = VK_SAMPLE_COUNT_1_BIT,
                             .tiling = VK_IMAGE_TILING_OPTIMAL,
                             .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                      VK_IMAGE_USAGE_TRANSFER_DST_BIT},
                   .view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                            .viewType = shape.arrayed ? layered_views[shape.dimension] : views[shape.dimension],
                            .format = format,
                            .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers}},
                   .copy = {.bufferOffset = offset,
                            .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, layers},
                            .imageExtent = extent}};
}

Status check_device_has(const Device& device, const VkImageCreateInfo& image) {
  VkImageFormatProperties most{};
  const VkResult result = device.instance->api().GetPhysicalDeviceImageFormatProperties(
      device.physical, image.format, image.imageType, image.tiling, image.usage, 0, &most);
  if (result != VK_SUCCESS) return unsupported("the device has no storage images of this format");
  if (image.extent.width > most.maxExtent.width || image.extent.height > most.maxExtent.height ||
      image.extent.depth > most.maxExtent.depth || image.arrayLayers > most.maxArrayLayers) {
    return unsupported("the image is too large for the device");
  }
  return {};
}

// The shader works on a copy, so it would not see what is written to the same bytes another way.
bool is_aliased(const spirv::Interface& interface, const spirv::Binding& image) {
  const auto overlaps = [&](const spirv::Binding& other) {
    return &other != &image && other.buffer == image.buffer && other.offset < image.offset + image.size &&
           image.offset < other.offset + other.size;
  };
  const auto reaches = [&](const spirv::AddressSlot& slot) { return slot.buffer == image.buffer; };
  return std::any_of(interface.bindings.begin(), interface.bindings.end(), overlaps) ||
         std::any_of(interface.addresses.begin(), interface.addresses.end(), reaches);
}

}  // namespace

Result<ImagePlan> plan_image(const Device& device, const spirv::Interface& interface, const spirv::Binding& binding) {
  LOCKSTEP_ASSIGN(const Format format, find_format(binding.image.format));
  LOCKSTEP_ASSIGN(const ImagePlan plan, describe(binding.image, format.vulkan, binding.offset));
  const auto& extent = binding.image.extent;
  if (binding.size / format.texel_bytes / extent[0] / extent[1] < extent[2]) {
    return bad_input("the image's texels do not fit in its {} bytes", binding.size);
  }
  if (const std::uint32_t step = std::max(format.texel_bytes, 4U); binding.offset % step != 0) {
    return unsupported("the image starts at byte {}, and the device needs a multiple of {}", binding.offset, step);
  }
  if (is_aliased(interface, binding)) return unsupported("the Vulkan host cannot let an image share its bytes");
  LOCKSTEP_TRY(check_device_has(device, plan.image));
  return plan;
}

}  // namespace lockstep::gpu
