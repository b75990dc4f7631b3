// The collectives of CUB and hipCUB that kernels use most. As there, a block's storage may be used
// again only after a barrier.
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
