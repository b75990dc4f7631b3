#include "code_object.h"
#include "runtime.h"

#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

namespace stand_in {
namespace {

// An image need not be aligned.
template <class Record> Record read(const void *image, size_t table, size_t index = 0) {
  Record record;
  memcpy(&record, static_cast<const char *>(image) + table + index * sizeof record, sizeof record);
  return record;
}

// The symbol of a function, which may be local and so unknown to the loader.
std::string symbol_at(const void *image, void (*function)()) {
  Dl_info loaded;
  require(dladdr(reinterpret_cast<void *>(function), &loaded), InvalidImage);
  size_t offset = reinterpret_cast<char *>(function) - static_cast<char *>(loaded.dli_fbase);
  auto header = read<Elf64_Ehdr>(image, 0);
  for (size_t i = 0; i < header.e_shnum; ++i) {
    auto section = read<Elf64_Shdr>(image, header.e_shoff, i);
    if (section.sh_type != SHT_SYMTAB)
      continue;
    auto names = read<Elf64_Shdr>(image, header.e_shoff, section.sh_link);
    for (size_t j = 0; j < section.sh_size / sizeof(Elf64_Sym); ++j) {
      auto symbol = read<Elf64_Sym>(image, section.sh_offset, j);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == offset)
        return static_cast<const char *>(image) + names.sh_offset + symbol.st_name;
    }
  }
  throw InvalidImage;
}

} // namespace

CodeObject::CodeObject(const void *image) {
  require(image && strncmp(static_cast<const char *>(image), ELFMAG, SELFMAG) == 0, InvalidImage);
  auto header = read<Elf64_Ehdr>(image, 0);
  require(header.e_machine != EM_AMDGPU, NoBinaryForGpu);
  // As in HIP, the size is not given. The section headers come last.
  ssize_t size = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);

  file = memfd_create("stand-in module", MFD_CLOEXEC);
  path = "/proc/self/fd/" + std::to_string(file);
  if (write(file, image, size) == size)
    library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    close(file);
    throw InvalidImage;
  }
  auto list = reinterpret_cast<KernelLister *>(dlsym(library, "stand_in_kernel"));
  auto compiled_for = static_cast<const char *>(dlsym(library, "stand_in_target"));
  require(list && compiled_for, InvalidImage);
  target = compiled_for;
  for (Kernel kernel; list(kernels.size(), &kernel);)
    kernels.push_back({symbol_at(image, kernel.address), kernel});
}

CodeObject::~CodeObject() {
  dlclose(library);
  // If it is still loaded, the next library to get its path would be taken for it.
  if (!dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD))
    close(file);
}

} // namespace stand_in
