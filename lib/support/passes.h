// Runs passes on a module, outside any other pass. A failure is reported.
#ifndef NORM_SUPPORT_PASSES_H
#define NORM_SUPPORT_PASSES_H

#include "lib/bridge/bridge.h"
#include "lib/support/text.h"

// `values` is the struct of the pipeline's options.
bool run_pipeline(MlirModule module, const BridgePipeline *pipeline, const void *values);
// Takes them as text, without the enclosing "builtin.module(...)".
bool run_passes(MlirModule module, const char *passes);

// Ends the `build` of a pipeline, and takes over its text.
bool add_passes(MlirOpPassManager manager, Text *passes, MlirStringCallback error,
                void *error_data);

// Unless `ok`, destroys the module, which may be null, and gives a null one.
MlirModule module_if(bool ok, MlirModule module);

#endif
