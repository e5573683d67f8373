norm_add_tool(norm-lsp-server main.c)
target_link_libraries(norm-lsp-server PRIVATE norm_api)
