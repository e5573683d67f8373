// A graph as a block: inputs become arguments, and initializers and nodes ops.
#ifndef NORM_ONNX_READ_GRAPH_H
#define NORM_ONNX_READ_GRAPH_H

#include "lib/onnx/read/scope.h"

// Gives the region a block. `outer` is null for the model's own graph, which ends in a func.return.
bool read_graph(ModelReader *reader, Onnx__GraphProto *graph, const GraphScope *outer,
                MlirRegion region, MlirLocation location);

#endif
