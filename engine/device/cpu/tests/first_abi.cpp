// A module that knows only first_abi.h, which comes before this and must never change. It uses
// every field and hook that leaves the device usable.

static thread_local int ring[6];

HIPSCEN_EXPORT void hipscen_entry_0(const hipscen::Work *work, const hipscen::Fiber *own) {
  const uint32_t *const thread = work->first_thread;
  const uint32_t count = work->block[0] * work->block[1];
  const uint32_t rank = thread[1] * work->block[0] + thread[0];
  ring[rank] = static_cast<int>(100 * work->grid[0] + 10 * work->block_index[0] + rank);
  hipscen::hooks->barrier(own, thread[0], thread[1], thread[2]);
  int *const out = reinterpret_cast<int *>(work->arguments[0]) + work->block_index[0] * count;
  out[rank] = ring[(rank + 1) % count];
  if (rank == 0 && hipscen::hooks->nanoseconds() >= 0)
    hipscen::hooks->print(own, "block\n", 6);
}
