# GAME's test Predictor, which answers with random values.
ARG BASE=epic-bench-game-runtime:0.4.0
FROM $BASE

RUN record-build-date
ENTRYPOINT ["epic-bench", "serve"]
