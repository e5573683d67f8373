#include "lib/bridge/bridge.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/DialectResourceBlobManager.h>

bool bridge_read_resource(MlirAttribute attribute, MlirStringRef *name, MlirStringRef *bytes) {
  auto resource = llvm::dyn_cast<mlir::DenseResourceElementsAttr>(unwrap(attribute));
  const mlir::AsmResourceBlob *blob = resource ? resource.getRawHandle().getBlob() : nullptr;
  if (!blob)
    return false;
  *name = wrap(resource.getRawHandle().getKey());
  *bytes = {blob->getData().data(), blob->getData().size()};
  return true;
}
