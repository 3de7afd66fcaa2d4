# The EPIC benchmark as a GAME Evaluator, for a challenge bound at /evaluator_data.
ARG BASE=epic-bench-game-runtime:0.4.0
FROM $BASE

LABEL game_schema_version=1.0
RUN record-build-date
ENTRYPOINT ["epic-bench", "evaluate-epic"]
