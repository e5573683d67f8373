// A node as a generic op, and its subgraphs as regions.
#ifndef NORM_ONNX_READ_NODES_H
#define NORM_ONNX_READ_NODES_H

#include "lib/onnx/read/scope.h"

// Nodes hold graphs, which hold nodes, so the reader of graphs passes itself in.
typedef bool GraphReader(ModelReader *reader, Onnx__GraphProto *graph, const GraphScope *outer,
                         MlirRegion region, MlirLocation location);

bool read_node(GraphScope *scope, Onnx__NodeProto *proto, MlirLocation location,
               GraphReader *read_graph);

#endif
