// A temporary folder for a model, with every kind of file that its external data could name.
#ifndef NORM_FUZZ_DATA_FOLDER_H
#define NORM_FUZZ_DATA_FOLDER_H

#include <stdbool.h>

// The first call makes the folder, which is removed at exit.
const char *data_folder_model_path(void);
// Whether the model may read the file that has this real path.
bool data_folder_allows(const char *path);

#endif
