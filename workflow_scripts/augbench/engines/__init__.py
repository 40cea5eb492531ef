"""Running pretrained models: device, precision and batching. torch is the reference path."""
