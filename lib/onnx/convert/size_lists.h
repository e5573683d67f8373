// The ops with which a graph computes a shape, on lists whose items are known one by one.
#ifndef NORM_ONNX_CONVERT_SIZE_LISTS_H
#define NORM_ONNX_CONVERT_SIZE_LISTS_H

#include "lib/onnx/convert/node.h"
#include "lib/onnx/convert/sizes.h"

// Finishes a node that has one result, and so many operands at most.
bool node_replace_with_list(Node *node, int operands, const SizeList *list, MlirType element);

#endif
