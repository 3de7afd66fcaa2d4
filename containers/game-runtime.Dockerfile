# The base of the GAME modules, yours included: `epic-bench` on PATH, `epic_bench` importable, pip for more.
# End a Dockerfile that starts from it with `RUN record-build-date`, which versions the module's name.
ARG BASE=python:3.13.7-slim-trixie
FROM $BASE

COPY containers/install-packages requirements/game.txt /opt/build/
RUN /opt/build/install-packages /opt/build/game.txt

COPY containers/record-build-date /usr/local/bin/
COPY bin /opt/epic-bench/bin
COPY schemas /opt/epic-bench/schemas
RUN python3 -m compileall -q /opt/epic-bench/bin && chmod -R a+rX /opt/epic-bench

ENV PATH=/opt/epic-bench/bin:/opt/venv/bin:$PATH PYTHONPATH=/opt/epic-bench/bin
ENV ORT_DISABLE_TELEMETRY=1
# As process 1, Python would ignore SIGTERM, and `docker stop` would wait ten seconds.
STOPSIGNAL SIGINT
