// What the module keeps, and what all its parts need of Python and libnorm.
#ifndef NORM_PYTHON_STATE_H
#define NORM_PYTHON_STATE_H

// Two things in newer headers don't keep to the stable ABI of 3.11, so this module uses neither.
// From 3.13 on, a '#' format links to a function that refuses it in 3.11 and 3.12. Without
// PY_SSIZE_T_CLEAN, it fails there whichever headers were used.
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
// In 3.12 these add no reference, though the constants are mortal in 3.11.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED

#include <norm/norm.h>

// The part of DLPack 1 that reads a tensor in place.
typedef struct {
  void *data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  int64_t *sizes;
  int64_t *strides;
  uint64_t byte_offset;
} DlTensor;

typedef struct {
  uint32_t major_version;
  uint32_t minor_version;
  void *earlier_version;
  void (*unused[3])(void);
  int (*describe)(void *object, DlTensor *tensor);
} DlExchange;

// PyTorch's own functions, in the order of their names in _run.py. A handle points to an
// at::Tensor, which is one pointer to its implementation: a tensor's `_cdata`.
typedef struct {
  int32_t (*get_num_threads)(uint32_t *count);
  // Null in the child of a fork, where its OpenMP threads are gone.
  int32_t (*parallel_for)(int64_t begin, int64_t end, int64_t grain,
                          void (*work)(int64_t begin, int64_t end, void *context), void *context);
  int32_t (*get_storage_offset)(void *handle, int64_t *elements);
  int32_t (*get_storage_size)(void *handle, int64_t *bytes);
  bool (*is_grad_enabled)(void);
  bool (*is_neg)(void *handle);
  bool (*is_inference)(void *handle);
  bool (*requires_grad)(void *implementation);
  bool (*has_function_mode)(void);
  bool (*includes_key)(uint16_t key);
  bool (*excludes_key)(uint16_t key);
} TorchCalls;

// What PyTorch has lent, once norm_mlir.torch is imported.
typedef struct {
  TorchCalls calls;
  const DlExchange *exchange;
  // Tensor and Parameter. A subclass may mean anything by its data.
  PyObject *types[2];
  // A thread includes one of these dispatch keys while something records PyTorch's ops.
  uint16_t watcher_keys[3];
  // It excludes these unless autocast is on.
  uint16_t autocast_keys[2];
  PyObject *is_checkpointed;
  // Gives a key for the state of autocast and of checkpoints, where one of them is on.
  PyObject *describe_modes;
  // Takes sizes, strides and a type.
  PyObject *allocate;
  // Of the autograd function.
  PyObject *apply;
  // Takes a tuple of tensors.
  PyObject *increment_version;
  // Serves a call while something records PyTorch's ops.
  PyObject *run_watched;
  // The globals of its forward-mode AD and of its profiler, and the class of the latter's events.
  PyObject *forward_ad;
  PyObject *profiler;
  PyObject *event_type;
} Torch;

enum {
  CURRENT_LEVEL,
  CDATA,
  IS_PROFILER_ENABLED,
  TO_SAVE,
  SAVED_TENSORS,
  NOTES,
  NOT_PLAIN,
  NAME_COUNT
};

typedef struct {
  PyObject *error;
  PyObject *function_type;
  PyObject *names[NAME_COUNT];
  NormLayerCache *layers;
  Torch torch;
  NormThreadPool *own_pool;
  // Executables keep these, which lead to whichever threads are there at the time of a call.
  NormThreadPool own_threads;
  NormThreadPool torch_threads;
} State;

// Takes the error, and gives null.
PyObject *raise_error(const State *state, NormError *error);

#endif
