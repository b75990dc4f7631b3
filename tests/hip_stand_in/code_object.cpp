// Loads a code object with dlopen, and finds its kernels and their launch bounds.
#include "code_object.h"
#include "runtime.h"

#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

namespace stand_in {
namespace {

// Copies a record out of a table, since an image need not be aligned.
template <class Record> Record read(const void *image, size_t table, size_t index = 0) {
  Record record;
  memcpy(&record, static_cast<const char *>(image) + table + index * sizeof record, sizeof record);
  return record;
}

// A loaded library, with the tables of its image that the loader does not keep.
class Tables {
public:
  Tables(const void *image, const void *loaded_address) : image(static_cast<const char *>(image)) {
    Dl_info loaded;
    require(dladdr(loaded_address, &loaded), InvalidImage);
    base = reinterpret_cast<uintptr_t>(loaded.dli_fbase);
    auto header = read<Elf64_Ehdr>(image, 0);
    auto section = [&](size_t index) { return read<Elf64_Shdr>(image, header.e_shoff, index); };
    const char *names = this->image + section(header.e_shstrndx).sh_offset;
    for (size_t i = 0; i < header.e_shnum; ++i) {
      if (section(i).sh_type == SHT_SYMTAB)
        read_functions(section(i), section(section(i).sh_link));
      if (strcmp(names + section(i).sh_name, "__patchable_function_entries") == 0) {
        auto entries = reinterpret_cast<const uintptr_t *>(base + section(i).sh_addr);
        paddings.assign(entries, entries + section(i).sh_size / sizeof *entries);
      }
    }
  }

  uintptr_t start() const { return base; }

  CodeObject::NamedKernel describe(const Kernel &kernel) const {
    auto function = functions.find(reinterpret_cast<uintptr_t>(kernel.address));
    require(function != functions.end(), InvalidImage);
    uintptr_t previous = function == functions.begin() ? 0 : std::prev(function)->first;
    unsigned bound = max_threads_per_block;
    for (uintptr_t padding : paddings)
      if (previous < padding && padding < function->first)
        bound = (function->first - padding) / nop_bytes;
    return {function->second, bound, kernel};
  }

private:
#ifdef __x86_64__
  static constexpr unsigned nop_bytes = 1;
#else
  static constexpr unsigned nop_bytes = 4;
#endif

  void read_functions(const Elf64_Shdr &symbols, const Elf64_Shdr &names) {
    for (size_t i = 0; i < symbols.sh_size / sizeof(Elf64_Sym); ++i) {
      auto symbol = read<Elf64_Sym>(image, symbols.sh_offset, i);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
        functions.emplace(base + symbol.st_value, image + names.sh_offset + symbol.st_name);
    }
  }

  const char *image;
  uintptr_t base;
  std::map<uintptr_t, const char *> functions;
  // Where the no-ops start that __launch_bounds__ puts before a kernel.
  std::vector<uintptr_t> paddings;
};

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
  Tables tables(image, compiled_for);
  for (Kernel kernel; list(kernels.size(), &kernel);)
    kernels.push_back(tables.describe(kernel));
  start = reinterpret_cast<const void *>(tables.start());
  for (size_t i = 0; i < header.e_phnum; ++i)
    if (auto segment = read<Elf64_Phdr>(image, header.e_phoff, i); segment.p_type == PT_LOAD)
      bytes = segment.p_vaddr + segment.p_memsz;
}

std::pair<void *, size_t> CodeObject::variable(const char *symbol) const {
  void *address = dlsym(library, symbol), *entry = nullptr;
  Dl_info found;
  require(address && dladdr1(address, &found, &entry, RTLD_DL_SYMENT) && entry, NotFound);
  return {address, static_cast<const Elf64_Sym *>(entry)->st_size};
}

CodeObject::~CodeObject() {
  dlclose(library);
  // dlopen knows a library by its path, which holds the descriptor's number. So if this library
  // stays loaded, its descriptor must stay open, or the next one would be mistaken for it.
  if (!dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD))
    close(file);
}

} // namespace stand_in
