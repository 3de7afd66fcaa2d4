# GAME's test Evaluator. It sends its sample request unless other data is bound at /evaluator_data.
ARG BASE=epic-bench-game-runtime:0.4.0
FROM $BASE

LABEL game_schema_version=1.0
COPY containers/evaluator_data /evaluator_data
RUN chmod -R a+rX /evaluator_data && record-build-date
ENTRYPOINT ["epic-bench", "evaluate"]
