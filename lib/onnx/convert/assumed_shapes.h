// To run alone, a norm needs less than its input's true shape: any input can be reshaped to one
// that has the parameters' axes and a few dynamic ones. So where no shape is recorded or follows
// from the ops before it, the extraction assumes such a shape. No other op sees it.
#ifndef NORM_ONNX_CONVERT_ASSUMED_SHAPES_H
#define NORM_ONNX_CONVERT_ASSUMED_SHAPES_H

#include "lib/onnx/convert/node.h"

// Gives the inputs of a norm whose shapes are not recorded ones that suit its parameters.
void node_assume_shapes(Node *node);

#endif
