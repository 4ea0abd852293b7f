#pragma once

#include <memory>
#include <string>

#include "image.hpp"
#include "ptx/program.hpp"

namespace standin {

/// The compute capability of both devices, as in 90 for sm_90. STANDIN_ARCHITECTURE chooses it.
int device_architecture();

/// One kernel, decoded from its PTX.
struct Module {
  /// Keeps a copy of the image in the folder that STANDIN_RECORD names, if any.
  Module(const Image& image, int on_device);

  /// Adds a line to the file `launches` in that folder.
  void record_launch() const;

  int device;
  /// The program points into this.
  std::unique_ptr<const std::string> text;
  ptx::Program program;
  std::string name;
  /// The name, and a hash of the kernel's text.
  std::string label;
};

}  // namespace standin
