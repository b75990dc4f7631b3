// Graphs. Each node of a launch gets a stream of its own, so only its edges order it.
#include "graphs.h"

#include <algorithm>

namespace stand_in {
namespace {

struct Node {
  Command command;
  std::vector<size_t> after;
  size_t followers = 0;
};

struct Graph {
  int device = current_device();
  std::vector<Node> nodes;
  std::map<Handle, size_t> indices;
};

struct Executable {
  Graph graph;
};

// hipKernelNodeParams.
struct KernelParameters {
  Triple block;
  void **extra;
  Handle function;
  Triple grid;
  void **values;
  unsigned dynamic_shared_bytes;
};

// hipMemsetParams.
struct FillParameters {
  void *to;
  unsigned size;
  size_t height, pitch;
  unsigned value;
  size_t width;
};

// hipMemcpy3DParms.
struct CopyParameters {
  struct {
    void *array;
    size_t x, y, z;
    void *address;
    size_t pitch, width, height;
  } from, to;
  size_t width, height, depth;
  Direction direction;
};

static_assert(sizeof(KernelParameters) == 64 && sizeof(FillParameters) == 48 &&
              sizeof(CopyParameters) == 160);

// Stricter than HIP, which would accept another device's node and run it on the wrong device.
Graph &on_current_device(Graph &graph) {
  require(graph.device == current_device(), InvalidDevice);
  return graph;
}

Handle add(Handle handle, const Handle *after, size_t count, Command command) {
  Graph &graph = on_current_device(*Handles<Graph>::find(handle));
  require(after || count == 0, InvalidValue);
  Node node = {std::move(command), {}};
  for (size_t i = 0; i < count; ++i) {
    require(graph.indices.count(after[i]), InvalidValue);
    node.after.push_back(graph.indices[after[i]]);
  }
  std::sort(node.after.begin(), node.after.end());
  require(std::adjacent_find(node.after.begin(), node.after.end()) == node.after.end(),
          InvalidValue);
  for (size_t earlier : node.after)
    ++graph.nodes[earlier].followers;
  graph.nodes.push_back(std::move(node));
  return graph.indices.emplace(new_handle(), graph.nodes.size() - 1).first->first;
}

void launch(const Graph &graph, Stream &stream) {
  WorkRef start = submit(stream, nullptr);
  std::vector<WorkRef> ends;
  for (const Node &node : graph.nodes) {
    std::vector<WorkRef> awaited;
    // An edge from a fork straight to a join is dropped, since HIP is not safe with one.
    for (size_t earlier : node.after)
      if (node.after.size() == 1 || graph.nodes[earlier].followers == 1)
        awaited.push_back(ends[earlier]);
    Stream own = {stream.device, Stream::NonBlocking, start};
    submit(own, nullptr, awaited);
    if (node.command)
      node.command(own);
    ends.push_back(own.last);
  }
  submit(stream, nullptr, ends);
}

} // namespace

extern "C" {

Status hipGraphCreate(Handle *graph, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0, InvalidValue);
    *graph = Handles<Graph>::add(std::make_shared<Graph>());
  });
}

Status hipGraphDestroy(Handle graph) {
  return call(__func__, [&] { Handles<Graph>::remove(graph); });
}

Status hipGraphAddEmptyNode(Handle *node, Handle graph, const Handle *after, size_t count) {
  return call(__func__, [&] { *node = add(graph, after, count, nullptr); });
}

Status hipGraphAddEventRecordNode(Handle *node, Handle graph, const Handle *after, size_t count,
                                  Handle event) {
  return call(__func__, [&] { *node = add(graph, after, count, recording(event)); });
}

Status hipGraphAddKernelNode(Handle *node, Handle graph, const Handle *after, size_t count,
                             const KernelParameters *kernel) {
  return call(__func__, [&] {
    require(kernel->dynamic_shared_bytes == 0 && !kernel->extra, InvalidValue);
    *node = add(graph, after, count,
                launching(kernel->function, kernel->grid, kernel->block, kernel->values));
  });
}

Status hipGraphAddMemsetNode(Handle *node, Handle graph, const Handle *after, size_t count,
                             const FillParameters *fill) {
  return call(__func__, [&] {
    require(fill->height == 1, InvalidValue);
    *node = add(graph, after, count, filling(fill->to, fill->value, fill->size, fill->width));
  });
}

Status hipGraphAddMemcpyNode1D(Handle *node, Handle graph, const Handle *after, size_t count,
                               void *to, const void *from, size_t bytes, Direction direction) {
  Rows row = {bytes, bytes, bytes, 1};
  return call(__func__,
              [&] { *node = add(graph, after, count, copying(to, from, row, direction)); });
}

Status hipGraphAddMemcpyNode(Handle *node, Handle graph, const Handle *after, size_t count,
                             const CopyParameters *copy) {
  return call(__func__, [&] {
    require(copy->depth == 1, InvalidValue);
    for (const auto &side : {copy->from, copy->to}) {
      require(!side.array && side.x == 0 && side.y == 0 && side.z == 0, InvalidValue);
      require(side.width <= side.pitch, InvalidPitchValue);
      require(side.pitch < INT32_MAX && copy->width <= side.width && copy->height <= side.height,
              InvalidValue);
    }
    Rows rows = {copy->to.pitch, copy->from.pitch, copy->width, copy->height};
    *node = add(graph, after, count,
                copying(copy->to.address, copy->from.address, rows, copy->direction));
  });
}

Status hipGraphInstantiateWithFlags(Handle *executable, Handle graph, unsigned long long flags) {
  return call(__func__, [&] {
    require(flags == 0, InvalidValue);
    Executable copy = {on_current_device(*Handles<Graph>::find(graph))};
    *executable = Handles<Executable>::add(std::make_shared<Executable>(std::move(copy)));
  });
}

Status hipGraphUpload(Handle executable, Handle stream) {
  return call(__func__, [&] {
    on_current_device(Handles<Executable>::find(executable)->graph);
    submit(*current_stream(stream), nullptr);
  });
}

Status hipGraphLaunch(Handle handle, Handle stream) {
  return call(__func__, [&] {
    auto executable = Handles<Executable>::find(handle);
    launch(on_current_device(executable->graph), *current_stream(stream));
  });
}

Status hipGraphExecDestroy(Handle executable) {
  return call(__func__, [&] { Handles<Executable>::remove(executable); });
}

} // extern "C"
} // namespace stand_in
