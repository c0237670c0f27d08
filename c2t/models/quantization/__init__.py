"""Post-training int8 and int4 quantization, executed on ONNX Runtime's CPU kernels."""
