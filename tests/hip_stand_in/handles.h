// Handles that are checked on every use.
#pragma once

#include "runtime.h"

#include <cstdint>
#include <map>
#include <memory>

namespace stand_in {

// A handle is a number that is never given out twice, so a stale one, or one of another kind of
// object, is caught.
using Handle = uintptr_t;

inline Handle new_handle() {
  static Handle last = 0x1000;
  return last += 16;
}

template <class Object> class Handles {
public:
  static Handle add(std::shared_ptr<Object> object) {
    return live().emplace(new_handle(), std::move(object)).first->first;
  }

  static std::shared_ptr<Object> find(Handle handle) {
    auto found = live().find(handle);
    require(found != live().end(), InvalidHandle);
    return found->second;
  }

  static void remove(Handle handle) { require(live().erase(handle), InvalidHandle); }

private:
  static std::map<Handle, std::shared_ptr<Object>> &live() {
    static auto &objects = *new std::map<Handle, std::shared_ptr<Object>>;
    return objects;
  }
};

} // namespace stand_in
