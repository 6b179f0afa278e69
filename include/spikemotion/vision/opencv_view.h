#pragma once

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/geometry.hpp>
#endif

#include "spikemotion/core/volume.h"

namespace spikemotion {

/// OpenCV's view of one frame, sharing its memory.
template <class T>
cv::Mat wrap_frame(const Volume<T>& volume, int frame) {
  // Threads work on whole clips; OpenCV's own would only compete with them and defeat --threads.
  [[maybe_unused]] static const bool serial = (cv::setNumThreads(0), true);
  return cv::Mat(volume.shape.height, volume.shape.width,
                 CV_MAKETYPE(cv::DataType<T>::depth, volume.shape.channels),
                 const_cast<T*>(volume.frame(frame).data()));
}

}  // namespace spikemotion
