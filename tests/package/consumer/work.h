#pragma once

/// Runs 100 tasks on the pool "settle" and uses the rest of the interface. Returns 0 if all is
/// well.
extern "C" int do_work();

/// Needs four threads of a pool that has two. Once it has had them, it waits for its input to end.
void wait_for_resize();
