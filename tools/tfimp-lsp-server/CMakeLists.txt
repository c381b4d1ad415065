add_tfimp_tool(tfimp-lsp-server tfimp-lsp-server.cpp
               LINK_LIBS TFImportPipelines TFImportTool)
