# A Predictor of one network. Its build context holds network.onnx, and any network.onnx.data.
ARG BASE=epic-bench-game-runtime:0.4.0
FROM $BASE

COPY network.onnx* /
RUN chmod a+r /network.onnx* && record-build-date
ENTRYPOINT ["epic-bench", "serve", "--model", "/network.onnx"]
