"""Labels frames as they arrive: python live_labels.py MODEL VIDEO

A video file stands in for the camera. With OpenCV, push each frame of cv2.VideoCapture(0) as
frame[..., ::-1], since it is BGR.
"""

import sys

import spikemotion as sm

video = sm.read_video(sys.argv[2], color=True)
with sm.ActionClassifier.load(sys.argv[1]).open_stream(video.rate) as stream:
    for frame in video.frames:
        for step in stream.push(frame):
            print(f"{step.end:6.1f} s  {step.label}  {step.score:.0%}")
