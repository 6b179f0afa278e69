spikemotion_add_component(USES core LIBRARIES spikemotion::avformat spikemotion::avcodec
                          spikemotion::swscale spikemotion::avutil spikemotion::tiff TBB::tbb)
