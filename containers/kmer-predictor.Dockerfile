# A Predictor of k-mer baselines. Its build context is the folder that `epic-bench baseline` wrote.
ARG BASE=epic-bench-game-runtime:0.4.0
FROM $BASE

COPY *.json /models/
RUN chmod -R a+rX /models && record-build-date
ENTRYPOINT ["epic-bench", "serve", "--model", "/models"]
