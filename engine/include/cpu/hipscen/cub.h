// The CPU device's version of the most used collectives of CUB and hipCUB. As in CUB, a block's
// storage may be used again only after a barrier. source/cpu_libraries.rs reads the list below.
//
// Gives: BlockLoad BlockStore BlockReduce BlockScan WarpReduce WarpScan KeyValuePair
// Gives: Sum Min Max ArgMin ArgMax BLOCK_* BlockLoadAlgorithm BlockStoreAlgorithm
// Gives: BlockReduceAlgorithm BlockScanAlgorithm
#pragma once

#include <hipscen/cub/block.h>
#include <hipscen/cub/warp.h>

namespace hipcub {
using namespace cub;
}
