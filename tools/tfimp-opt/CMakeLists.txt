add_tfimp_tool(tfimp-opt tfimp-opt.cpp LINK_LIBS TFImportPipelines TFImportTool)
