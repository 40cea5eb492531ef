"""The exported model: a folder of JSON and safetensors that predicts from raw text."""
