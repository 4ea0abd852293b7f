#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "image.hpp"
#include "kernel_interface.hpp"

namespace standin {

/// One kernel: what NVRTC's output says of it, and its text built for the host.
struct Module {
  /// Keeps a copy of the image in the folder that STANDIN_RECORD names, if any.
  Module(const Image& image, int on_device);

  /// Adds a line to the file `launches` in that folder.
  void record_launch() const;

  int device;
  std::string name;
  /// The name, and a hash of the text.
  std::string label;
  std::vector<std::size_t> parameter_bytes;
  unsigned most_threads;
  const StandinKernel* on_host;
};

}  // namespace standin
