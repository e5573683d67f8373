// What the tools need to know of a program, beyond the public header.
#ifndef NORM_API_PROGRAM_H
#define NORM_API_PROGRAM_H

#include <norm/norm.h>

// The paths of the files that an ONNX model's external data came from, with a zero after each.
MlirStringRef program_data_files(const NormProgram *program);

#endif
