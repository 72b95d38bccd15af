"""The steps before and after a model, in NumPy."""

import numpy as np


def softmax(scores, axis=-1):
    powers = np.exp(scores - scores.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def top_k(scores, count, axis=-1):
    indices = np.argsort(-scores, axis, kind="stable").take(range(count), axis)
    return np.take_along_axis(scores, indices, axis), indices


def embedding(tokens, mask, normalises=True):
    mean = (tokens * mask[..., None]).sum(1) / np.maximum(mask.sum(1, keepdims=True), 1e-9)
    return mean / np.maximum(np.linalg.norm(mean, axis=1, keepdims=True), 1e-12) if normalises else mean


def overlap(a, b):
    common = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return common and common / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - common)


def greedy_nms(boxes, scores, groups, iou):
    """With the arguments and the result of torchvision's batched_nms."""
    kept = []
    for anchor in np.argsort(-scores, kind="stable"):
        if all(
            groups[other] != groups[anchor] or overlap(boxes[other], boxes[anchor]) <= iou for other in kept
        ):
            kept.append(anchor)
    return np.array(kept, int)


def detections(head, most=300, score=0.25, iou=0.45, agnostic=False, nms=greedy_nms):
    """Of a head like [batch, 4 + classes, anchors]."""
    size = len(head)
    found = {
        "num_detections": np.zeros((size, 1), np.int32),
        "boxes": np.zeros((size, most, 4), np.float32),
        "scores": np.zeros((size, most), np.float32),
        "classes": np.zeros((size, most), np.int32),
    }
    for image, anchors in enumerate(head.transpose(0, 2, 1)):
        anchors = anchors[anchors[:, 4:].max(1) > score]
        boxes = np.hstack([anchors[:, :2] - anchors[:, 2:4] / 2, anchors[:, :2] + anchors[:, 2:4] / 2])
        scores, classes = anchors[:, 4:].max(1), anchors[:, 4:].argmax(1)
        kept = nms(boxes, scores, classes * (not agnostic), iou)[:most]
        found["num_detections"][image] = len(kept)
        for name, values in {"boxes": boxes, "scores": scores, "classes": classes}.items():
            found[name][image, : len(kept)] = values[kept]
    return found
