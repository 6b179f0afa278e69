spikemotion_add_component(USES core LIBRARIES spikemotion::z spikemotion::lz4 spikemotion::zstd
                                              spikemotion::flatbuffers)
