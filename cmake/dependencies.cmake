# Finds each library that spikemotion links. It is also installed, since a program that links the
# static libraries needs them too.
set(spikemotion_missing "")

# spikemotion_find_package(<Debian package> <CMake package>)
macro(spikemotion_find_package debian_package cmake_package)
  find_package(${cmake_package} CONFIG QUIET)
  if(NOT ${cmake_package}_FOUND)
    string(APPEND spikemotion_missing " ${debian_package}")
  endif()
endmacro()

# spikemotion_find_library(<Debian package> <header> <library>) defines spikemotion::<library>, for
# a library that has no CMake package on Debian.
macro(spikemotion_find_library debian_package header library)
  find_path(${library}_INCLUDE ${header} PATH_SUFFIXES opencv5 opencv4)
  find_library(${library}_LIBRARY ${library})
  if(NOT ${library}_INCLUDE OR NOT ${library}_LIBRARY)
    string(APPEND spikemotion_missing " ${debian_package}")
  elseif(NOT TARGET spikemotion::${library})
    add_library(spikemotion::${library} INTERFACE IMPORTED)
    target_include_directories(spikemotion::${library} INTERFACE ${${library}_INCLUDE})
    target_link_libraries(spikemotion::${library} INTERFACE ${${library}_LIBRARY})
  endif()
endmacro()

spikemotion_find_package(libhwy-dev hwy)
spikemotion_find_package(libtbb-dev TBB)
spikemotion_find_package(libeigen3-dev Eigen3)
spikemotion_find_package(libtomlplusplus-dev tomlplusplus)
spikemotion_find_package(nlohmann-json3-dev nlohmann_json)
spikemotion_find_package(libcli11-dev CLI11)

spikemotion_find_library(libavformat-dev libavformat/avformat.h avformat)
spikemotion_find_library(libavcodec-dev libavcodec/avcodec.h avcodec)
spikemotion_find_library(libswscale-dev libswscale/swscale.h swscale)
spikemotion_find_library(libavutil-dev libavutil/avutil.h avutil)
spikemotion_find_library(libtiff-dev tiffio.h tiff)
spikemotion_find_library(libsvm-dev libsvm/svm.h svm)
spikemotion_find_library(libcsv-dev csv.h csv)
spikemotion_find_library(libutf8proc-dev utf8proc.h utf8proc)
spikemotion_find_library(zlib1g-dev zlib.h z)
spikemotion_find_library(liblz4-dev lz4frame.h lz4)
spikemotion_find_library(libzstd-dev zstd.h zstd)
spikemotion_find_library(libflatbuffers-dev flatbuffers/flatbuffers.h flatbuffers)

# Debian ships OpenCV's CMake package only with all of its modules, which pull in 600 MB.
spikemotion_find_library(libopencv-video-dev opencv2/video/tracking.hpp opencv_video)
spikemotion_find_library(libopencv-imgproc-dev opencv2/imgproc.hpp opencv_imgproc)
spikemotion_find_library(libopencv-core-dev opencv2/core.hpp opencv_core)
set(SPIKEMOTION_OPENCV spikemotion::opencv_video spikemotion::opencv_imgproc spikemotion::opencv_core)
if(EXISTS ${opencv_core_INCLUDE}/opencv2/geometry.hpp)
  # OpenCV 5 has boundingRect, moments and getRotationMatrix2D in a module of their own.
  spikemotion_find_library(libopencv-geometry-dev opencv2/geometry.hpp opencv_geometry)
  list(APPEND SPIKEMOTION_OPENCV spikemotion::opencv_geometry)
endif()

if(spikemotion_missing)
  message(FATAL_ERROR "spikemotion needs system libraries that are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install${spikemotion_missing}\n")
endif()
