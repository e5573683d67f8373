add_library(NormPlugin MODULE plugin.c)
set_target_properties(NormPlugin PROPERTIES PREFIX "")
target_link_libraries(NormPlugin PRIVATE norm_api)
norm_export_only(NormPlugin mlirGetDialectPluginInfo mlirGetPassPluginInfo)
