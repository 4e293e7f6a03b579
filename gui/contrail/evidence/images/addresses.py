"""The addresses that the worker reads at."""

from contrail.evidence.image_addresses import DiskFile, InnerDisk, Layer, Partition, ShadowCopy, Unlocked, VolumeAddress

__all__ = ["DiskFile", "InnerDisk", "Layer", "Partition", "ShadowCopy", "Unlocked", "VolumeAddress"]
