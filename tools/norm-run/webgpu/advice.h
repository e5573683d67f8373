// What to tell a user who lacks a part of the WebGPU device.
#ifndef NORM_RUN_WEBGPU_ADVICE_H
#define NORM_RUN_WEBGPU_ADVICE_H

#define HOW_TO_GET_WGPU                                                                            \
  "Run 'tools/dev install webgpu' and build again, or see docs/gpu.md to use your own "            \
  "wgpu-native 27"
#define HOW_TO_GET_AN_ADAPTER                                                                      \
  "Install your GPU's Vulkan driver, or Mesa's lavapipe, which needs no GPU (on Debian, "          \
  "mesa-vulkan-drivers and libvulkan1)"

#endif
