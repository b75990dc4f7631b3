// Runs `c++` on a program and its headers in a scratch folder.
#include "host_compiler.h"
#include "runtime.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace stand_in {
namespace {

class ScratchFolder {
public:
  ScratchFolder() {
    const char *parent = getenv("TMPDIR");
    path = std::string(parent && *parent ? parent : "/tmp") + "/hip-stand-in-XXXXXX";
    if (!mkdtemp(path.data()))
      die("stand-in: cannot make %s\n", path.c_str());
  }

  ~ScratchFolder() {
    auto erase = [](const char *file, const struct stat *, int, FTW *) { return remove(file); };
    nftw(path.c_str(), erase, 8, FTW_DEPTH | FTW_PHYS);
  }

  std::string operator/(const std::string &name) const { return path + "/" + name; }

  void write(const std::string &name, const std::string &text) const {
    for (size_t slash = 0; (slash = name.find('/', slash + 1)) != std::string::npos;)
      mkdir((*this / name.substr(0, slash)).c_str(), 0700);
    FILE *file = fopen((*this / name).c_str(), "we");
    if (!file || fwrite(text.data(), 1, text.size(), file) != text.size() || fclose(file) != 0)
      die("stand-in: cannot write %s\n", (*this / name).c_str());
  }

  std::string read(const std::string &name) const {
    std::string text;
    if (FILE *file = fopen((*this / name).c_str(), "re")) {
      char chunk[4096];
      while (size_t count = fread(chunk, 1, sizeof chunk, file))
        text.append(chunk, count);
      fclose(file);
    }
    return text;
  }

private:
  std::string path;
};

bool succeeds(std::vector<std::string> command, const std::string &log) {
  std::vector<char *> words;
  for (std::string &word : command)
    words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child;
  if (posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ) != 0)
    die("stand-in: cannot run %s\n", words[0]);
  posix_spawn_file_actions_destroy(&files);
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

bool starts_with(const std::string &text, const char *start) { return text.rfind(start, 0) == 0; }

} // namespace

Compiled compile(const File &source, const std::vector<File> &headers,
                 const std::vector<std::string> &options) {
  ScratchFolder folder;
  std::string input = "input/" + source.name.substr(source.name.rfind('/') + 1);
  folder.write(input, source.text);
  for (const File &header : headers)
    folder.write("include/" + header.name, header.text);

  // Hidden symbols keep each loaded copy's variables apart.
  std::vector<std::string> command = {"c++",     "-std=c++17",  "-O1",       "-fvisibility=hidden",
                                      "-shared", "-Wl,-z,defs", "-nostdinc", "-fPIC"};
  command.insert(command.end(), {"-include", STAND_IN_DIR "/device/builtins.h"});
  command.push_back("-I" + folder / "include");
  std::string arch = target;
  for (const std::string &option : options) {
    if (starts_with(option, "--offload-arch="))
      arch = option.substr(option.find('=') + 1);
    // Optimising harder would merge kernels that have the same code.
    else if (!starts_with(option, "-O") && !starts_with(option, "-m"))
      command.push_back(option);
  }
  command.push_back("-DSTAND_IN_TARGET=\"" + arch + "\"");
  command.insert(command.end(), {"-x", "c++", folder / input, "-o", folder / "code"});
  bool compiled = succeeds(command, folder / "log");
  return {compiled ? folder.read("code") : "", folder.read("log")};
}

} // namespace stand_in
