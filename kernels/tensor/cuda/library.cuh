// cuBLAS and cuSOLVER are loaded when they are first needed, so that qstride runs without them.
#pragma once

#include <dlfcn.h>

#include <string>

#include "kernels/errors.h"

namespace qstride::kernels::tensor::cuda {

// A shared library that stays loaded. One that the process has already, as PyTorch's, is reused.
class Library {
 public:
  Library(const std::string& name, int major)
      : file_("lib" + name + ".so." + std::to_string(major)),
        handle_(dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL)) {}

  bool found() const { return handle_ != nullptr; }

  // As in function<decltype(cublasCreate_v2)>("cublasCreate_v2").
  template <class Function>
  Function* function(const char* name) const {
    void* const address = found() ? dlsym(handle_, name) : nullptr;
    if (address != nullptr) return reinterpret_cast<Function*>(address);
    throw DeviceError("could not load " + (name + (" from " + file_)) +
                      "; install that library, and start with its folder on LD_LIBRARY_PATH");
  }

 private:
  std::string file_;
  void* handle_;
};

}  // namespace qstride::kernels::tensor::cuda
